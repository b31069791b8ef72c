tarry_plugin(sqlite_export external::sqlite3)
