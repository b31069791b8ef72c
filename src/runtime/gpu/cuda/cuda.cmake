# Adds the CUDA adapter to the runtime. Building it takes headers alone.
find_program(NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATH_SUFFIXES bin PATHS /usr/local/cuda)
get_filename_component(toolkit "${NVCC}/../.." ABSOLUTE)
foreach(header cuda cupti)
	find_path(${header}_INCLUDE_DIR ${header}.h HINTS ${toolkit} ENV CUDA_HOME
		PATH_SUFFIXES include extras/CUPTI/include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
endforeach()

option(TARRY_CUDA "Measure CUDA, if its headers are found" ON)
if(TARRY_CUDA AND cuda_INCLUDE_DIR AND cupti_INCLUDE_DIR)
	set_property(GLOBAL APPEND PROPERTY TARRY_OPTIONAL_PARTS TARRY_WITH_CUDA)
	target_sources(runtime PRIVATE ${cuda_sources})
	set_source_files_properties(${cuda_sources} PROPERTIES
		COMPILE_OPTIONS "-isystem${cuda_INCLUDE_DIR};-isystem${cupti_INCLUDE_DIR}"
		COMPILE_DEFINITIONS TARRY_CUDA_TOOLKIT="${toolkit}")
else()
	message(NOTICE "tarry: building without CUDA, which needs cuda.h and cupti.h (set CUDA_HOME)")
endif()
