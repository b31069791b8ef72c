tarry_module(import tarry_model $<TARGET_NAME_IF_EXISTS:tarry_binary> tarry_format tarry_base external::otf2 Threads::Threads)
