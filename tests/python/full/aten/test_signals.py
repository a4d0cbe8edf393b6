"""Complex tensors, Fourier transforms and windows."""

import io
import itertools
import zipfile

import pytest
import torch
from harness import (
    Program,
    assert_same,
    check,
    check_aliasing,
    check_exported,
    check_fails,
    check_sizes,
    rand,
)

import rushlight

# Complex tensors are made, and taken apart, within the program.
COMPLEX = "z = torch.view_as_complex(a)\nw = torch.complex(b, b.flip(0))\n"


def paired(*results):
    return "return " + ", ".join(f"torch.view_as_real({result})" for result in results)


@pytest.mark.parametrize(
    "result",
    [
        "torch.polar(b.abs(), b)",
        "z + w, z - b, b - z, z + 2, 2 - z, torch.add(z, w, alpha=3), -z",
        "z * w, z * b, b * z, z * 2.5, z * b.double()",
        "z / w, z / b, b / z, z / 3, z.reciprocal()",
        "z.conj().resolve_conj(), z.conj_physical(), z.mH.resolve_conj()",
        "z.exp(), z.log(), z.sqrt(), z.pow(2), z.pow(-0.3)",
        "z @ w.t(), z.mm(w.T), z[None].bmm(w.mT[None])",
        "torch.einsum('ij,kj,k->i', z, w, w[:, 0])",
        "torch.zeros_like(z, dtype=torch.complex128), z.new_zeros([2], dtype=torch.complex64)",
        "z.sum(), z.sum(-1, keepdim=True), z.mean(0), z.cumsum(-1)",
        "z.reshape(-1), z[1:, ::2], z[-1], z.unsqueeze(-1), z.permute(-1, 0), z[:1].squeeze()",
        "z.t().contiguous(), z.clone(), z.flatten(), z.unfold(-1, 2, 1), z[:1].expand(2, -1)",
        "z.chunk(2, -1)[1], z.unbind(-1)[2], z.view_as(b.t()), z.narrow_copy(-1, 1, 2)",
        "torch.cat([z, w], -1), torch.cat([b, z]), torch.stack([z, w], -1), z.repeat(2, 1)",
        "z.t(), z.roll(1, -1)",
        "F.pad(z, [1, 2]), F.pad(z, [1, 0], value=2.0), F.pad(z, [1, 2], 'reflect'), z.flip(-1)",
        "z[b > 0], z.index_select(-1, torch.tensor([2, 0])), torch.where(b > 0, z, w)",
        "z.clone().mul_(w).add_(b).div_(2), z.clone().transpose_(0, 1), torch.zeros_like(z)",
        "z.to(torch.complex128), b.to(torch.complex64), b.to(z.dtype), b.type_as(z), b.to(z)",
        "torch.zeros(2, 3, dtype=torch.complex64), torch.full([2], 3, dtype=torch.complex128)",
    ],
)
def test_complex_results(result):
    source = f"{COMPLEX}return [torch.view_as_real(item) for item in [{result}]]"
    check(source, a=rand(3, 4, 2), b=rand(3, 4))


def test_real_results():
    check(
        COMPLEX + "return (z.real, z.imag, z.abs(), z.angle(), z.size(), z.size(-1), z.dim(), "
        "z.numel(), len(z), z.shape, z.dtype, z.is_complex(), z.is_floating_point(), "
        "z.element_size(), b.view_as(z.t()), z.float(), z.to(torch.float64), b.real, b.conj(), "
        "torch.zeros_like(z, dtype=torch.float64), z.to(torch.bool))",
        a=rand(3, 4, 2),
        b=rand(3, 4),
    )


@pytest.mark.parametrize(
    "view",
    [
        "torch.view_as_complex(a).imag",
        "torch.view_as_real(torch.view_as_complex(a).t()[1:])",
        "torch.view_as_complex(a).reshape(-1)[::2].real",
        "torch.view_as_complex(a).t().reshape(-1).real",
    ],
)
def test_complex_views_alias(view):
    check_aliasing(view, a=rand(3, 4, 2))


def test_complex_views_are_written():
    check(
        "a = a.clone()\n" + COMPLEX + "z[1:] = w[:2]\nz[0] *= w[0]\nz[:, 1] = 3\nreturn a",
        a=rand(3, 4, 2),
        b=rand(3, 4),
    )


def test_a_write_to_a_conjugate_is_refused_if_it_matters():
    source = "z = torch.view_as_complex(a.clone())\nw = z.conj().mul_(2)\nreturn {}.real"
    check(source.format("w"), a=rand(3, 2))
    with pytest.raises(rushlight.UnsupportedError, match="its conjugate"):
        check(source.format("z"), a=rand(3, 2))


def transformed(call, name):
    signal = "a" if name in ("rfft", "ihfft") else "torch.complex(a, a.flip(0))"
    result = f"torch.fft.{call}".replace("@", signal)
    return result if name in ("irfft", "hfft") else f"torch.view_as_real({result}.resolve_conj())"


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"])
def test_transforms(name):
    calls = [
        "(@, norm=norm)",
        "(@, 7, 0, norm)",
        "(@, 3, norm=norm)",
        "2(@, norm=norm)",
        "2(@, [4, -1], [2, 0], norm)",
        "n(@, norm=norm)",
        "n(@, [3, 8], norm=norm)",
        "n(@, dim=[1], norm=norm)",
    ]
    source = ", ".join(transformed(name + call, name) for call in calls)
    program = Program(source, a=rand(), norm="")
    program.check(a=rand(3, 5, 6), norm="backward")
    program.check(a=rand(4, 2, 7, dtype=torch.float64), norm="ortho")
    program.check(a=rand(2, 3, 4), norm="forward")
    program.check_fails(a=rand(2, 3, 4), norm="none")
    program.check_fails(a=rand(4), norm="ortho")


def test_core_transforms():
    check(
        """
        z = aten._fft_r2c(a, [0, 2], 1, True)
        results = [z, aten._fft_r2c(a, [1], 0, False), aten._fft_c2c(z, [1, 0], 2, False),
                   torch.fft.fft(a.long()), torch.fft.fftshift(z)]
        return [torch.view_as_real(item) for item in results], aten._fft_c2r(z, [0, 2], 2, 5)
        """,
        a=rand(3, 4, 5),
    )


def test_transforms_of_early_releases():
    """Today's PyTorch cannot compile these, so they are put into a saved file's source."""
    calls = (
        "[torch.rfft(a, 2, True), torch.rfft(a, 1, False, False), torch.fft(a, 1), "
        "torch.ifft(a, 2, True), torch.irfft(a, 1), torch.irfft(a, 2, True, True, [3, 6]), "
        "torch.irfft(a, 1, False, False)]"
    )
    saved = Program("[torch.neg(a)]", a=rand()).module.save_to_buffer()
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(saved)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            data = old.read(name)
            is_code = name.endswith(".py")
            new.writestr(name, data.replace(b"[torch.neg(a)]", calls.encode()) if is_code else data)
    a = rand(3, 4, 2)
    z, fft = torch.view_as_complex(a), torch.fft
    spectra = [fft.rfft2(a, norm="ortho"), fft.fft(a), fft.fft(z), fft.ifft2(z, norm="ortho")]
    signals = [fft.irfft(z, 7), fft.irfft2(z, [3, 6], norm="ortho"), fft.irfft(z, 4)]
    assert_same(rushlight.load(file.getvalue())(a), [*map(torch.view_as_real, spectra), *signals])


def test_complex_noise():
    source = paired(*(f"torch.{name}(9999, dtype=torch.complex64)" for name in ("rand", "randn")))
    uniform, normal = Program(source).actual()
    assert uniform.mean(0) == pytest.approx([0.5, 0.5], abs=0.03)
    assert normal.var(0) == pytest.approx([0.5, 0.5], abs=0.06)


def test_frequencies_and_shifts():
    check_sizes(
        """
        torch.fft.fftfreq(a.size(1), 0.1), torch.fft.rfftfreq(a.size(1), dtype=torch.float64),
        torch.fft.fftshift(a), torch.fft.ifftshift(a, [1]),
        torch.view_as_real(torch.fft.rfft(a, norm='ortho'))
        """,
        lambda size: {"a": rand(3, size)},
    )


def test_windows():
    windows = [
        f"torch.{name}_window(n{more})"
        for name in ("hann", "hamming", "blackman", "bartlett", "kaiser")
        for more in ("", ", False, dtype=torch.float64")
    ]
    windows += ["torch.hamming_window(n, True, 0.6, 0.3)", "torch.kaiser_window(n, False, 50.0)"]
    program = Program(", ".join(windows), n=0)
    for n in (0, 1, 2, 9, 16, -1):
        program.check_or_fails(tolerance=2e-5, n=n)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "hop_length=5, window=torch.hann_window(16)",
        "win_length=11, center=False, normalized=True",
        "win_length=12, window=torch.hamming_window(12), onesided=False, pad_mode='constant'",
        "win_length=12, center=False, align_to_window=True",
        "hop_length=0",
        "window=torch.ones(15)",
    ],
)
def test_stft(options):
    program = Program(paired(f"torch.stft(a, 16, return_complex=True, {options})"), a=rand())
    for shape in [(50,), (2, 61), (2, 40), (2, 33), (2, 7), (1, 2, 50)]:
        program.check_or_fails(a=rand(*shape))


def test_stft_in_its_other_forms():
    check(
        """
        z = aten.stft(a, 8, 3, None, None, True, 'reflect', False, None, True)
        w = torch.stft(torch.complex(a, a.flip(0)), 8)
        return torch.stft(a, 8, return_complex=False), torch.view_as_real(z), torch.view_as_real(w)
        """,
        a=rand(2, 30),
    )


def test_istft():
    program = Program(
        """
        window = torch.hamming_window(12)
        z = torch.view_as_complex(a)
        return (torch.istft(z, 16, 5, 12, window, normalized=True),
                torch.istft(z, 16, 5, 12, window, length=length),
                torch.istft(z, 16, center=False))
        """,
        a=rand(),
        length=0,
    )
    for shape, length in itertools.product([(9, 6), (2, 9, 7), (2, 16, 5), (2, 8, 5)], [17, 60]):
        program.check_or_fails(a=rand(*shape, 2), length=length)
    check(paired("torch.istft(torch.view_as_complex(a), 8, return_complex=True)"), a=rand(8, 5, 2))


def test_istft_refuses_windows_that_leave_gaps():
    source = "torch.istft(torch.view_as_complex(a), 8, window=torch.hann_window(8), center=False)"
    assert "uncovered" in str(check_fails(source, a=rand(5, 6, 2)))


@pytest.mark.parametrize("decompose", [False, True])
def test_exported(decompose):
    check_exported(
        """
        z = torch.stft(a, 16, 4, window=torch.hann_window(16), return_complex=True)
        turned = z * torch.polar(torch.ones_like(z.real), z.imag)
        return (z.abs().pow(2), torch.view_as_real(turned.transpose(1, 2)), z.angle().cos(),
                torch.fft.irfft2(torch.fft.rfft2(a) * 2), torch.fft.fftn(a).real,
                z.contiguous().view(torch.float32))
        """,
        decompose=decompose,
        tolerance=1e-4,
        a=rand(2, 40),
    )
