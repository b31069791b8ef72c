/*
 * `tarry cc --filter` puts this before each source file if the compiler has no plug-in of tarry's.
 * The binary then holds one copy of the filter's rules, and tells the runtime of them.
 */
#ifndef __ASSEMBLER__
#pragma GCC system_header

__asm__(".pushsection .rodata." TARRY_RULES_NAME ",\"aG\",%progbits," TARRY_RULES_NAME ",comdat\n"
	".ifndef " TARRY_RULES_NAME "\n"
	".weak " TARRY_RULES_NAME "\n"
	".hidden " TARRY_RULES_NAME "\n" TARRY_RULES_NAME ":\n"
	".incbin \"" TARRY_RULES_FILE "\"\n"
	".endif\n"
	".popsection");

/* No header is included, since the source file may yet define macros that select features. */
extern const unsigned char tarry_rules[] __asm__(TARRY_RULES_NAME)
	__attribute__((__visibility__("hidden")));
extern void tarry_tell(void *subject, void *request) __asm__("__cyg_profile_func_enter");

__attribute__((__constructor__(101), __no_instrument_function__)) static void tarry_tell_rules(void)
{
	struct {
		const unsigned char *rules;
		__SIZE_TYPE__ size;
	} filter = { tarry_rules, TARRY_RULES_SIZE };

	tarry_tell(&filter, (void *)3 /* TARRY_HAS_FILTER */);
}
#endif
