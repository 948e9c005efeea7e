# Writes spillpoint.1 from the program's own --help, so that each option is described once.
foreach(command water-remaining statistics fill carve check)
  execute_process(COMMAND ${program} ${command} --help
    OUTPUT_VARIABLE help OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\\" "\\e" help "${help}")
  string(REPLACE "-" "\\-" help "${help}")
  string(APPEND commands ".SS ${command}\n.nf\n${help}\n.fi\n")
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/spillpoint.1.in spillpoint.1 @ONLY)
