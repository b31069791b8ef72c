tarry_plugin(protobuf_export external::protobuf-c external::deflate)
foreach(schema perfetto pprof)
	add_custom_command(OUTPUT ${schema}.pb-c.c ${schema}.pb-c.h DEPENDS ${schema}.proto VERBATIM
		COMMAND ${protoc_PROGRAM} --plugin=${protoc-gen-c_PROGRAM}
			--proto_path=${CMAKE_CURRENT_SOURCE_DIR} --c_out=. ${schema}.proto)
	target_sources(tarry_protobuf_export PRIVATE ${schema}.pb-c.c ${schema}.pb-c.h)
endforeach()
target_include_directories(tarry_protobuf_export SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
