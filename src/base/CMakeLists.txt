tarry_module(base ${CMAKE_DL_LIBS})
