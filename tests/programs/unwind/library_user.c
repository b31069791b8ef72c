/* A subject for single_step whose work is all in a library. */
void library_subject(void);

void subject(void)
{
	library_subject();
}
