tarry_plugin(editor external::edit)
