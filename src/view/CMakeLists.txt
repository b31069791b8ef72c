tarry_module(view tarry_report external::jansson external::deflate m)

# page.c embeds the files of viewer/ as they are.
set(viewer ${PROJECT_SOURCE_DIR}/viewer)
file(GLOB_RECURSE assets CONFIGURE_DEPENDS ${viewer}/src/*.js ${viewer}/src/*.css)
set(rows "")
foreach(path ${assets})
	file(RELATIVE_PATH name ${viewer}/src ${path})
	string(MAKE_C_IDENTIFIER "asset_${name}" symbol)
	string(APPEND rows "ASSET(${symbol}, \"${name}\", \"${path}\")\n")
endforeach()
file(CONFIGURE OUTPUT view/assets.def CONTENT "@rows@" @ONLY)
target_include_directories(tarry_view PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
set_source_files_properties(page.c PROPERTIES OBJECT_DEPENDS "${assets}")
