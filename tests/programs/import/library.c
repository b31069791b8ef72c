static volatile int calls;

void library_work(void (*work)(void))
{
	work();
	calls++;
}
