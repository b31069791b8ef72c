tarry_plugin(xml_import external::xml2 external::deflate)
