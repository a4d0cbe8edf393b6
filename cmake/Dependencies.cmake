# rush_use_<name>() defines the target rush::<name> from the system's copy of a library, or else
# from a fetched one. Fetched libraries are compiled here, with our flags, and linked statically.

include(Fetch)

function(_rush_missing name package)
  message(FATAL_ERROR "${name} is not installed and could not be downloaded. Connect to the "
                      "network, or install it (Debian's package is ${package}) and name its "
                      "prefix in CMAKE_PREFIX_PATH.")
endfunction()

function(_rush_alias name)
  add_library(rush::${name} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(rush::${name} INTERFACE ${ARGN})
endfunction()

# _rush_header_library(<name> <header> <package> <arguments of rush_fetch>...)
function(_rush_header_library name header package)
  set(suffixes include include/${name} ${name} ${name}/include)
  find_path(RUSH_${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${suffixes})
  set(folder "${RUSH_${name}_INCLUDE_DIR}")
  if(NOT folder)
    rush_fetch(${name} APT_PACKAGE ${package} usr ${ARGN})
    if(NOT ${name}_root)
      _rush_missing(${name} ${package})
    endif()
    unset(folder)
    find_path(folder ${header} PATHS "${${name}_root}" PATH_SUFFIXES ${suffixes}
              NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE REQUIRED)
  endif()
  add_library(rush::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(rush::${name} INTERFACE "${folder}")
endfunction()

# _rush_source_library(<name> <root> SOURCES <files>... INCLUDES <folders>...), relative to <root>.
function(_rush_source_library name root)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;INCLUDES")
  list(TRANSFORM arg_SOURCES PREPEND "${root}/")
  list(TRANSFORM arg_INCLUDES PREPEND "${root}/")
  add_library(rush_${name} STATIC EXCLUDE_FROM_ALL ${arg_SOURCES})
  target_include_directories(rush_${name} SYSTEM PUBLIC ${arg_INCLUDES})
  target_compile_options(rush_${name} PRIVATE $<IF:$<BOOL:${MSVC}>,/w,-w>)
  set_target_properties(rush_${name} PROPERTIES UNITY_BUILD OFF)
  add_library(rush::${name} ALIAS rush_${name})
  set_property(GLOBAL APPEND PROPERTY rush_source_libraries rush_${name})
endfunction()

# The system's fmt comes last: it is a shared library whose name changes with each major release,
# and the library and the wheel should run where it is absent.
function(rush_use_fmt)
  if(TARGET rush::fmt)
    return()
  endif()
  if(NOT RUSH_SYSTEM_FMT)
    rush_fetch(fmt APT_SOURCE fmtlib
      URL https://github.com/fmtlib/fmt/archive/refs/tags/11.2.0.tar.gz
      SHA256 bc23066d87ab3168f27cef3e97d545fa63314f5c79df5ea444d41d56f962c6af)
  endif()
  if(fmt_root)
    _rush_source_library(fmt "${fmt_root}" SOURCES src/format.cc INCLUDES include)
    return()
  endif()
  find_package(fmt 9 QUIET)
  if(NOT fmt_FOUND)
    _rush_missing(fmt libfmt-dev)
  endif()
  set_target_properties(fmt::fmt PROPERTIES IMPORTED_GLOBAL TRUE)
  _rush_alias(fmt fmt::fmt)
endfunction()
option(RUSH_SYSTEM_FMT "Link the system's fmt rather than compile it in" OFF)

function(rush_use_zlib)
  # Python's headers bring the system's copy along, and a change of copy compiles everything again.
  if(NOT RUSH_KEEPS_FETCHED_ZLIB)
    find_package(ZLIB QUIET)
  endif()
  if(ZLIB_FOUND)
    set_target_properties(ZLIB::ZLIB PROPERTIES IMPORTED_GLOBAL TRUE)
    _rush_alias(zlib ZLIB::ZLIB)
    return()
  endif()
  rush_fetch(zlib APT_SOURCE zlib
    URL https://github.com/madler/zlib/releases/download/v1.3.1/zlib-1.3.1.tar.gz
    SHA256 9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23)
  if(NOT zlib_root)
    _rush_missing(zlib zlib1g-dev)
  endif()
  set(RUSH_KEEPS_FETCHED_ZLIB TRUE CACHE INTERNAL "")
  _rush_source_library(zlib "${zlib_root}" INCLUDES .
    SOURCES adler32.c compress.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c
            uncompr.c zutil.c)
  # This release takes today's macOS for the classic one, and would define fdopen away.
  target_compile_definitions(rush_zlib PRIVATE $<$<PLATFORM_ID:Darwin,iOS>:fdopen=fdopen>)
endfunction()

# As with fmt, the system's copy comes last: it is a shared library that many systems lack.
function(rush_use_utf8proc)
  rush_fetch(utf8proc APT_SOURCE utf8proc
    URL https://github.com/JuliaStrings/utf8proc/archive/refs/tags/v2.9.0.tar.gz
    SHA256 18c1626e9fc5a2e192311e36b3010bfc698078f692888940f1fa150547abb0c1)
  if(utf8proc_root)
    _rush_source_library(utf8proc "${utf8proc_root}" SOURCES utf8proc.c INCLUDES .)
    target_compile_definitions(rush_utf8proc PUBLIC UTF8PROC_STATIC)
    return()
  endif()
  find_path(RUSH_utf8proc_INCLUDE_DIR utf8proc.h)
  find_library(RUSH_utf8proc_LIBRARY utf8proc)
  if(NOT RUSH_utf8proc_INCLUDE_DIR OR NOT RUSH_utf8proc_LIBRARY)
    _rush_missing(utf8proc libutf8proc-dev)
  endif()
  _rush_alias(utf8proc "${RUSH_utf8proc_LIBRARY}")
  target_include_directories(rush::utf8proc INTERFACE "${RUSH_utf8proc_INCLUDE_DIR}")
endfunction()

# With 32-bit characters, as the tokenizers hold their text.
function(rush_use_pcre2)
  rush_fetch(pcre2 APT_SOURCE pcre2
    URL https://github.com/PCRE2Project/pcre2/releases/download/pcre2-10.42/pcre2-10.42.tar.gz
    SHA256 c33b418e3b936ee3153de2c61cc638e7e4fe3156022a5c77d0711bcbb9d64f1f)
  if(NOT pcre2_root)
    message(FATAL_ERROR "PCRE2's sources could not be downloaded. Connect to the network.")
  endif()
  set(made "${CMAKE_CURRENT_BINARY_DIR}/pcre2")
  configure_file("${pcre2_root}/src/config.h.generic" "${made}/config.h" COPYONLY)
  configure_file("${pcre2_root}/src/pcre2.h.generic" "${made}/pcre2.h" COPYONLY)
  configure_file("${pcre2_root}/src/pcre2_chartables.c.dist" "${made}/chartables.c" COPYONLY)
  file(GLOB sources RELATIVE "${pcre2_root}" "${pcre2_root}/src/pcre2_*.c")
  list(FILTER sources EXCLUDE REGEX
       "chartables|convert|dfa_|dftables|fuzz|jit_(match|misc|test)|printint|serialize|subst|ucptables")
  _rush_source_library(pcre2 "${pcre2_root}" SOURCES ${sources} INCLUDES src)
  target_sources(rush_pcre2 PRIVATE "${made}/chartables.c")
  target_include_directories(rush_pcre2 SYSTEM PUBLIC "${made}")
  target_compile_definitions(rush_pcre2 PUBLIC PCRE2_CODE_UNIT_WIDTH=32 PCRE2_STATIC
                             PRIVATE HAVE_CONFIG_H HAVE_MEMMOVE SUPPORT_PCRE2_32 SUPPORT_UNICODE)
endfunction()

# Its analyser alone, for dictionaries that are compiled already. Upstream has no address that a
# build can rely on, so without apt or Homebrew the target stays undefined.
set(RUSH_MECAB_SOURCES "" CACHE PATH "The unpacked sources of MeCab 0.996")
function(rush_use_mecab)
  set(mecab_root "${RUSH_MECAB_SOURCES}")
  if(NOT mecab_root)
    rush_fetch(mecab APT_SOURCE mecab BREW_SOURCE mecab)
  endif()
  if(NOT mecab_root)
    message(WARNING "Japanese BERT's tokenizers are left out. For them, unpack MeCab 0.996 and "
                    "name its folder in RUSH_MECAB_SOURCES.")
    return()
  endif()
  set(sources char_property connector context_id dictionary dictionary_rewriter feature_index
              iconv_utils libmecab nbest_generator param string_buffer tagger tokenizer utils
              viterbi writer)
  list(TRANSFORM sources REPLACE "(.+)" "src/\\1.cpp")
  _rush_source_library(mecab "${mecab_root}" SOURCES ${sources} INCLUDES src)
  set(headers DIRENT_H FCNTL_H MMAP STDINT_H STRING_H SYS_MMAN_H SYS_STAT_H SYS_TYPES_H UNISTD_H)
  list(TRANSFORM headers PREPEND HAVE_)
  target_compile_definitions(rush_mecab PRIVATE
    DIC_VERSION=102 PACKAGE="mecab" VERSION="0.996" MECAB_DEFAULT_RC="" MECAB_USE_UTF8_ONLY
    HAVE_UNSIGNED_LONG_LONG_INT "$<IF:$<BOOL:${WIN32}>,HAVE_WINDOWS_H,${headers};HAVE_TLS_KEYWORD>")
  if(WIN32)
    # Its header would make each function a DLL's import or export. A copy without that goes first.
    set(header "${CMAKE_CURRENT_BINARY_DIR}/mecab/mecab.h")
    file(READ "${mecab_root}/src/mecab.h" text)
    string(REGEX REPLACE "__declspec\\(dll..port\\)|#include <windows.h>" "" text "${text}")
    file(CONFIGURE OUTPUT "${header}" CONTENT "@text@" @ONLY)
    target_include_directories(rush_mecab SYSTEM BEFORE PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/mecab")
    target_compile_options(rush_mecab PRIVATE "$<IF:$<BOOL:${MSVC}>,/FI,-include>${header}")
  endif()
  # It has `register`, which C++17 has dropped.
  set_target_properties(rush_mecab PROPERTIES CXX_STANDARD 14 CXX_EXTENSIONS ON)
  target_compile_options(rush_mecab PRIVATE $<$<AND:$<CONFIG:Release>,$<NOT:$<BOOL:${MSVC}>>>:-Os>)
endfunction()

# Its decoder alone, which is Pillow's and OpenCV's, and gives their very pixels.
function(rush_use_jpeg)
  rush_fetch(jpeg APT_SOURCE libjpeg-turbo
    URL https://github.com/libjpeg-turbo/libjpeg-turbo/archive/refs/tags/2.1.5.tar.gz
    SHA256 254f3642b04e309fee775123133c6464181addc150499561020312ec61c1bf7c)
  if(NOT EXISTS "${jpeg_root}/jdapimin.c")
    message(FATAL_ERROR "libjpeg-turbo 2.1.5 could not be downloaded. Connect to the network.")
  endif()
  set(JPEG_LIB_VERSION 62)
  set(VERSION 2.1.5)
  set(LIBJPEG_TURBO_VERSION_NUMBER 2001005)
  set(BITS_IN_JSAMPLE 8)
  set(MEM_SRCDST_SUPPORTED 1)
  set(INLINE inline)
  set(SIZE_T ${CMAKE_SIZEOF_VOID_P})
  set(made "${CMAKE_CURRENT_BINARY_DIR}/jpeg")
  foreach(header IN ITEMS jconfig.h jconfigint.h jversion.h)
    configure_file("${jpeg_root}/${header}.in" "${made}/${header}")
  endforeach()
  file(GLOB sources RELATIVE "${jpeg_root}" "${jpeg_root}/jd*.c" "${jpeg_root}/jidct*.c")
  list(FILTER sources EXCLUDE REGEX "565|ext|arith|datadst|-tj|trans")
  _rush_source_library(jpeg "${jpeg_root}" INCLUDES .
    SOURCES ${sources} jcomapi.c jerror.c jmemmgr.c jmemnobs.c jsimd_none.c jutils.c)
  # We never ask it to scale, to use a palette or to round otherwise.
  set(unused DCT_IFAST DCT_FLOAT IDCT_SCALING UPSAMPLE_MERGING QUANT_1PASS QUANT_2PASS)
  list(TRANSFORM unused REPLACE ".+" "#undef \\0_SUPPORTED")
  list(JOIN unused "\n" unused)
  file(CONFIGURE OUTPUT "${made}/features.inc" @ONLY CONTENT
       "#define JPEG_INTERNALS\n#include \"jinclude.h\"\n#include \"jpeglib.h\"\n@unused@\n")
  target_compile_options(rush_jpeg PRIVATE "$<IF:$<BOOL:${MSVC}>,/FI,-include>${made}/features.inc")
  target_include_directories(rush_jpeg SYSTEM PUBLIC "${made}")
  target_compile_definitions(rush_jpeg PRIVATE NO_GETENV NO_PUTENV)
endfunction()

# Its decoders alone.
function(rush_use_miniaudio)
  rush_fetch(miniaudio
    URL https://github.com/mackron/miniaudio/archive/refs/tags/0.11.22.tar.gz
    SHA256 bcb07bfb27e6fa94d34da73ba2d5642d4940b208ec2a660dbf4e52e6b7cd492f
    APT_POOL main/m/miniaudio/miniaudio_0.11.22+dfsg.orig.tar.gz
             c16866ce5071744f60874f9b0e0c2dbee2dfea96ac2c43a06a02cd1df23a019c)
  if(NOT miniaudio_root)
    message(FATAL_ERROR "miniaudio could not be downloaded. Connect to the network.")
  endif()
  _rush_source_library(miniaudio "${miniaudio_root}" SOURCES miniaudio.c INCLUDES .)
  target_compile_definitions(rush_miniaudio PUBLIC MA_NO_DEVICE_IO MA_NO_ENCODING MA_NO_ENGINE
    MA_NO_GENERATION MA_NO_NODE_GRAPH MA_NO_RESOURCE_MANAGER MA_NO_THREADING)
  target_compile_definitions(rush_miniaudio PRIVATE MA_DR_FLAC_NO_OGG
                                                    $<$<BOOL:${RUSH_SMALL}>:MA_DR_FLAC_NO_SIMD>)
  if(RUSH_SANITIZE)
    # Its decoders let their integers wrap.
    target_compile_options(rush_miniaudio PRIVATE -fno-sanitize=undefined)
  endif()
endfunction()

function(rush_use_protozero)
  _rush_header_library(protozero protozero/pbf_reader.hpp libprotozero-dev
    URL https://github.com/mapbox/protozero/archive/refs/tags/v1.7.1.tar.gz
    SHA256 27e0017d5b3ba06d646a3ec6391d5ccc8500db821be480aefd2e4ddc3de5ff99)
endfunction()

function(rush_use_xxhash)
  _rush_header_library(xxhash xxhash.h libxxhash-dev
    URL https://github.com/Cyan4973/xxHash/archive/refs/tags/v0.8.3.tar.gz
    SHA256 aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80)
endfunction()

function(rush_use_kissfft)
  _rush_header_library(kissfft kissfft.hh libkissfft-dev
    URL https://github.com/mborgerding/kissfft/archive/refs/tags/131.1.0.tar.gz
    SHA256 76c1aac87ddb7258f34b08a13f0eebf9e53afa299857568346aa5c82bcafaf1a)
endfunction()

function(rush_use_json)
  if(TARGET rush::json)
    return()
  endif()
  _rush_header_library(json nlohmann/json.hpp nlohmann-json3-dev
    URL https://github.com/nlohmann/json/releases/download/v3.11.2/json.tar.xz
    SHA256 8c4b26bf4b422252e13f332bc5e388ec0ab5c3443d24399acb675e68278d341f)
endfunction()

function(rush_use_stb)
  _rush_header_library(stb stb_image.h libstb-dev
    URL https://github.com/nothings/stb/archive/31c1ad37456438565541f4919958214b6e762fb4.tar.gz
    SHA256 e4e3bba9c572a4a4148373a914d88ea0f0d11de8cc2c66739926e7eca0223319)
endfunction()

function(rush_use_asio)
  _rush_header_library(asio asio.hpp libasio-dev
    URL https://github.com/chriskohlhoff/asio/archive/refs/tags/asio-1-30-2.tar.gz
    SHA256 755bd7f85a4b269c67ae0ea254907c078d408cce8e1a352ad2ed664d233780e8)
endfunction()

function(rush_use_cli11)
  _rush_header_library(cli11 CLI/CLI.hpp libcli11-dev
    URL https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.4.2.tar.gz
    SHA256 f2d893a65c3b1324c50d4e682c0cdc021dd0477ae2c048544f39eed6654b699a)
endfunction()

# Debian's Python comes without its headers. Where they are missing, points FindPython at a copy.
function(rush_provide_python_headers)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter)
  execute_process(COMMAND "${Python_EXECUTABLE}" -c "import sysconfig; print(sysconfig.get_path('include'))"
                  OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  if(EXISTS "${folder}/Python.h")
    return()
  endif()
  set(python python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
  rush_fetch(${python} APT_PACKAGE lib${python}-dev usr/include)
  if(NOT ${python}_root)
    _rush_missing(Python.h ${python}-dev)
  endif()
  set(Python_INCLUDE_DIR "${${python}_root}/${python}" PARENT_SCOPE)
  # Its pyconfig.h includes the processor's own from here.
  include_directories(SYSTEM "${${python}_root}")
endfunction()

# GoogleTest with its matchers and a main().
function(rush_use_gtest)
  find_package(GTest 1.11 CONFIG QUIET)
  if(TARGET GTest::gmock_main)
    _rush_alias(gtest GTest::gmock_main)
    return()
  endif()
  rush_fetch(gtest APT_PACKAGE googletest usr/src/googletest
    URL https://github.com/google/googletest/archive/refs/tags/release-1.12.1.tar.gz
    SHA256 81964fe578e9bd7c94dfdb09c8e4d6e6759e19967e397dbea48d1c10e45d0df2)
  if(NOT gtest_root)
    _rush_missing(GoogleTest libgmock-dev)
  endif()
  _rush_source_library(gtest "${gtest_root}"
    SOURCES googletest/src/gtest-all.cc googlemock/src/gmock-all.cc googlemock/src/gmock_main.cc
    INCLUDES googletest/include googlemock/include)
  target_include_directories(rush_gtest PRIVATE "${gtest_root}/googletest" "${gtest_root}/googlemock")
  target_compile_options(rush_gtest PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-O0>)
endfunction()
