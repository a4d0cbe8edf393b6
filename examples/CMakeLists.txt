# Each file is one program: c/classify.c becomes example_c_classify.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" c/*.c cpp/*.cpp)
foreach(source IN LISTS sources)
  string(REGEX REPLACE "^(.+)/(.+)\\.[a-z]+$" "example_\\1_\\2" target "${source}")
  add_executable(${target} ${source})
  target_link_libraries(${target} PRIVATE rushlight::rushlight)
  rush_enable_warnings(${target})
endforeach()
