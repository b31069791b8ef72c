tarry_module(debug tarry_report tarry_launch)
