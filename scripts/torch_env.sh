#!/bin/sh
# Usage: torch_env.sh FOLDER PYTHON REQUIREMENTS...
#
# Makes FOLDER an environment with the REQUIREMENTS files, of the same Python version as PYTHON, so
# that one build of the extension module serves both. Does nothing if it is up to date.
set -eu
cd "$(dirname "$0")/.."

folder=$1
python=$2
shift 2
requirements=$(cat "$@")
stamp=$folder/rushlight-requirements
marker=made-by-rushlight

version_of() { "$1" -c 'import sys; print("%d.%d" % sys.version_info[:2])'; }
pinned() { echo "$requirements" | sed -n "s/^$1==//p"; }

version=$(version_of "$python")
wanted=$(echo "python $version" && echo "$requirements")
[ "$wanted" != "$(cat "$stamp" 2>/dev/null)" ] || exit 0

has_pinned_torch() {
  [ "$(version_of "$folder/bin/python" 2>/dev/null)" = "$version" ] &&
    "$folder/bin/python" -m pip show torch 2>/dev/null | grep -q "^Version: $(pinned torch)"
}

if ! has_pinned_torch; then
  if [ -n "$(ls -A "$folder" 2>/dev/null)" ] && [ ! -e "$folder/$marker" ]; then
    echo "$0: $folder is not empty, and was not made by this script. Name another TORCH_ENV." >&2
    exit 1
  fi
  echo "Installing PyTorch in $folder"
  if command -v micromamba >/dev/null 2>&1; then
    # conda-forge has a build without CUDA's several gigabytes.
    rm -rf "$folder"
    micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge \
      "python=$version" pip "pytorch-cpu=$(pinned torch)" "torchvision=$(pinned torchvision)" \
      "numpy=$(pinned numpy)" "pillow=$(pinned pillow)"
    if [ -n "$(pinned torchaudio)" ]; then
      # Without Kaldi and FFmpeg, which its transforms and models do not use.
      micromamba install --quiet --yes --prefix "$folder" --override-channels \
        --channel conda-forge --no-deps "torchaudio=$(pinned torchaudio)=cpu_py${version%.*}${version#*.}*"
    fi
  else
    "$python" -m venv --clear "$folder"
  fi
  touch "$folder/$marker"
fi
for file in "$@"; do
  "$folder/bin/python" -m pip install --quiet --disable-pip-version-check \
    --root-user-action=ignore -r "$file"
done
echo "$wanted" >"$stamp"
