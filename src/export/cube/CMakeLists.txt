tarry_plugin(cube_export external::archive external::xml2)
