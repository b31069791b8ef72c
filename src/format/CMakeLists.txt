tarry_module(format tarry_base)
target_compile_definitions(tarry_format PRIVATE TARRY_VERSION="${PROJECT_VERSION}")
