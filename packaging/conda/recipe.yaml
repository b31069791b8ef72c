# rattler-build build --recipe packaging/conda -c conda-forge
package:
  name: tarry
  version: 0.1.0

source:
  path: ../..

build:
  script: build.sh

requirements:
  build:
    - cmake
    - libprotobuf
    - ninja
    - patchelf
    - protobuf-c
  host:
    - capstone
    - elfutils
    - jansson
    - libarchive
    - libdeflate
    - libedit
    - libhwloc
    - libiconv
    - libmicrohttpd
    - libsqlite
    - libxml2-devel
    - papi
    - protobuf-c
    - xxhash
    - zlib
    - zstd
  run:
    - __glibc >=2.34
    - capstone
    - elfutils
    - jansson
    - libedit
    - libmicrohttpd
    - papi
    - protobuf-c

tests:
  - script:
      - tarry run --quiet -o experiment sh -c 'seq 3000000 | sort >/dev/null'
      - tarry report experiment --view ranks | grep sort
      - tarry export experiment --to cube -o profile.cubex
      - tarry view profile.cubex -o page.html

about:
  summary: Tells why a parallel program is slow
  license: BSD-3-Clause
  license_file: LICENSE
