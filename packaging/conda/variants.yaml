# What conda-forge's own pinning would supply.
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
python: ["3.13"]
