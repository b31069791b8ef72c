#include "unwind/follow.h"

#include "base/hash.h"
#include "unwind/arch.h"

enum {
	ATTEMPTS = 6,
	INSTRUCTIONS_PER_ATTEMPT = 3000,
	LARGEST_FRAME = 16 << 20,
};

struct content machine_get(struct machine *machine, unsigned number)
{
	struct content content = UNKNOWN;

	content.known = walker_register(machine->walker, machine->frame, number, &content.value);
	return content;
}

void machine_set(struct machine *machine, unsigned number, struct content content)
{
	if (content.known)
		frame_set_value(machine->frame, number, content.value);
	else
		frame_forget(machine->frame, number);
}

static bool may_be_stack(const struct machine *machine, struct content address)
{
	return address.known && address.value % WORD == 0 &&
	       address.value - (machine->lowest - LARGEST_FRAME) < 2 * LARGEST_FRAME;
}

static struct store *find_store(struct machine *machine, uintptr_t address)
{
	for (size_t i = 0; i < machine->store_count; i++)
		if (machine->stores[i].address == address)
			return &machine->stores[i];
	return NULL;
}

struct content machine_load(struct machine *machine, struct content address)
{
	struct content content = UNKNOWN;

	if (!may_be_stack(machine, address))
		return content;
	const struct store *store = find_store(machine, address.value);
	if (store)
		return store->content;
	if (address.value >= machine->lowest)
		content.known = walker_read(machine->walker, address.value, &content.value);
	return content;
}

/* Registers are saved first and spills come later, so a full table drops the right stores. */
void machine_store(struct machine *machine, struct content address, struct content content)
{
	if (!may_be_stack(machine, address))
		return;
	struct store *store = find_store(machine, address.value);
	if (!store && machine->store_count < COUNT_OF(machine->stores))
		store = &machine->stores[machine->store_count++];
	if (store) {
		store->address = address.value;
		store->content = content;
	}
}

bool machine_choose(struct machine *machine, bool likelier)
{
	bool choice = likelier != (machine->choices & 1);

	if (machine->choices)
		machine->choices = hash_mix(machine->choices, machine->frame->pc);
	return choice;
}

/* Any path will do, and the way out usually lies ahead. */
void machine_branch(struct machine *machine, uintptr_t target)
{
	if (machine_choose(machine, target > machine->frame->pc))
		machine->next = target;
}

void machine_return(struct machine *machine, struct content address)
{
	machine->next = arch_strip(address.value);
	machine->state = address.known ? MACHINE_RETURNED : MACHINE_STUCK;
}

static bool run(struct machine *machine)
{
	struct walker *walker = machine->walker;
	struct frame *frame = machine->frame;
	struct code_reader reader = { 0 };

	for (int left = INSTRUCTIONS_PER_ATTEMPT; left && walker->effort > 0; left--) {
		struct cursor code = walker_code(walker, &reader, frame->pc);

		walker->effort--;
		arch_execute(machine, &code);
		if (code.failed || machine->state == MACHINE_STUCK)
			return false;
		frame->pc = machine->next;
		if (machine->state == MACHINE_RETURNED)
			return frame->known & UNWIND_BIT(UNWIND_SP);
	}
	return false;
}

bool follow_to_return(struct walker *walker, const struct frame *frame, struct frame *caller)
{
	struct machine machine;

	machine.walker = walker;
	machine.frame = caller;
	machine.lowest = frame_sp(frame) - (frame->interrupted ? UNWIND_RED_ZONE : 0);
	for (uint64_t attempt = 0; attempt < ATTEMPTS; attempt++) {
		COPY(caller, frame);
		machine.state = MACHINE_RUNNING;
		machine.store_count = 0;
		machine.choices = attempt;
		if (!run(&machine))
			continue;
		caller->interrupted = false;
		frame_forget(caller, UNWIND_LINK);
		if (frame_sp(caller) >= frame_sp(frame) + !frame->interrupted &&
		    walker_is_plausible(walker, caller))
			return true;
	}
	return false;
}
