# The command, the C++ library and the Python package, for rattler-build and conda-forge.
# scripts/test-install conda builds and tests it.
context:
  version: ${{ env.get("SPILLPOINT_VERSION") }}

package:
  name: spillpoint
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    # One build serves both: pip installs the Python package from it, and CMake the rest.
    - >-
      $PYTHON -m pip install . --no-deps --no-build-isolation -Cbuild-dir=build
      -Ccmake.define.SPILLPOINT_COMMAND=ON -Ccmake.define.CMAKE_INSTALL_LIBDIR=lib
    - cmake --install build --prefix "$PREFIX" --strip

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - ninja
  host:
    - cli11
    - fmt
    - libgdal-core
    - libhwy
    - nanobind
    - pip
    - python
    - rapidjson
    - scikit-build-core
  run:
    - numpy >=1.24
    - python
  run_constraints:
    - sqlite >=3.40  # An older one overwrites the library of libsqlite, which GDAL needs.
  ignore_run_exports:
    from_package:
      - libhwy  # Only its headers are used.

tests:
  - python:
      imports: [spillpoint]
  - files:
      source: [examples/valley.asc]
    script:
      - test "$(echo 5  3 8 7 4 6  0 | spillpoint water-remaining)" = 7
      - test "$(echo 4  10 0 9 8 | spillpoint statistics)" = 17
      - spillpoint fill examples/valley.asc -o filled.tif
      - spillpoint check filled.tif
      - python -c "import spillpoint; assert spillpoint.carve([10, 0, 9, 8]).sum() == 10"
  - package_contents:
      include: [spillpoint/spillpoint.hpp]
      files: [lib/libspillpoint.a, share/man/man1/spillpoint.1]

about:
  summary: Fill and carve depressions in terrain models and profiles, exactly and fast
  license: MIT
  license_file: [LICENSE, packaging/third-party-notices.txt]
