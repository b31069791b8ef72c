tarry_plugin(server external::microhttpd external::jansson)
