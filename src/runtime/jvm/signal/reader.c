#include "runtime/jvm/signal/reader.h"

#include "runtime/signal/memory.h"

struct hotspot hotspot;

static struct unwind_range committed_part(uintptr_t space)
{
	return (struct unwind_range){ member_value(space, hotspot.space_start),
				      member_value(space, hotspot.space_committed_end) };
}

static void add_heap(struct reader *reader, uintptr_t heap)
{
	struct unwind_range code = committed_part(heap + hotspot.heap_memory.offset);
	struct unwind_range map = committed_part(heap + hotspot.heap_segment_map.offset);

	reader->heaps[reader->heap_count++] =
		(struct code_heap){ code, (const uint8_t *)map.start, map.end - map.start,
				    member_value(heap, hotspot.heap_segment_bits) };
	reader->code_cache.start = MIN(reader->code_cache.start, code.start);
	reader->code_cache.end = MAX(reader->code_cache.end, code.end);
}

/* The heaps are all made before the call stub is, and none of this is ever freed. */
bool reader_start(struct reader *reader, struct thread *thread, const struct unwind_target *target,
		  struct unwind_walk *walk)
{
	reader->call_stub_return = member_value(0, hotspot.call_stub_return);
	if (!reader->call_stub_return)
		return false;
	reader->thread = thread;
	reader->target = target;
	reader->walk = walk;
	reader->heap_count = reader->view_count = 0;
	reader->in_doubt = false;
	reader->code_cache = (struct unwind_range){ UINTPTR_MAX, 0 };

	uintptr_t heaps = member_value(0, hotspot.heaps),
		  queue = member_value(0, hotspot.interpreter);
	const uintptr_t *items = heaps ? (void *)member_value(heaps, hotspot.array_items) : NULL;
	for (size_t i = 0;
	     items && i < MIN(member_value(heaps, hotspot.array_length), CODE_HEAP_LIMIT); i++)
		add_heap(reader, items[i]);
	if (hotspot.heap.size)
		add_heap(reader, member_value(0, hotspot.heap));

	uintptr_t start = queue ? member_value(queue, hotspot.queue_start) : 0;
	reader->interpreter = (struct unwind_range){
		start, queue ? start + member_value(queue, hotspot.queue_size) : 0
	};
	return true;
}

static bool range_covers(const struct unwind_range *range, uintptr_t address, size_t size)
{
	return unwind_range_holds(range, address) && size <= range->end - address;
}

/* It reads ahead only within the page, since the next may not be there. */
static bool fill_view(struct view *view, uintptr_t address, size_t size, bool by_copying)
{
	uintptr_t page = address & -process.page_size;
	size_t in_page = page + process.page_size - address;

	if (!by_copying && size <= in_page) {
		view->range = (struct unwind_range){ page, page + process.page_size };
		view->bytes = (const uint8_t *)page;
		return page_is_readable(address);
	}
	size = MAX(size, MIN(in_page, READ_LIMIT));
	view->range = (struct unwind_range){ address, address + size };
	view->bytes = view->copy;
	return size <= READ_LIMIT && memory_read_checked(address, view->copy, size);
}

const uint8_t *read_bytes(struct reader *reader, uintptr_t address, size_t size)
{
	const struct code_heap *heap = reader_heap_at(reader, address);
	struct view *view = reader->views;

	if (heap && range_covers(&heap->code, address, size))
		return (const uint8_t *)address;
	for (; view < reader->views + MIN(reader->view_count, VIEW_COUNT); view++)
		if (range_covers(&view->range, address, size))
			return view->bytes + (address - view->range.start);

	view = &reader->views[reader->view_count++ % VIEW_COUNT];
	if (fill_view(view, address, size,
		      reader->in_doubt || reader->walk->guessed || !hotspot.unloads_in_pauses))
		return view->bytes + (address - view->range.start);
	view->range.end = view->range.start;
	return NULL;
}

uintptr_t read_number(struct reader *reader, uintptr_t address, size_t size)
{
	const uint8_t *bytes = read_bytes(reader, address, size);
	return bytes ? number_at(bytes, size) : 0;
}

uintptr_t read_stack(struct reader *reader, uintptr_t address)
{
	struct unwind_range stack = { reader->target->stack_low, reader->target->stack_high };

	if (likely(range_covers(&stack, address, sizeof address) && address % sizeof address == 0))
		return reader_depend_on(reader, address);
	reader->walk->inputs_complete = false;
	/* Only the deepest part of a stack is not known to be one. */
	return stack.end ? 0 : read_word(reader, address);
}

/* Up to five digits in base 64, lowest first. All but the last have their two top bits set. */
uint32_t read_compressed(struct reader *reader, uintptr_t *address)
{
	uint32_t sum = 0;

	for (unsigned shift = 0; shift < 5 * 6; shift += 6) {
		uint32_t byte = read_number(reader, (*address)++, 1);
		sum += (byte - hotspot.numbers_avoid_zero) << shift;
		if (byte < 192)
			break;
	}
	return sum;
}
