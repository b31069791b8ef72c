#include "import/profiles/gmon_file.h"

#include <string.h>

#include "base/cursor.h"

enum {
	GNU_VERSION = 1,
	GNU_HEADER_SIZE = 20,
	DIMENSION_SIZE = 16,
	BSD_VERSION = 0x51879,
};

enum tag {
	TAG_HISTOGRAM,
	TAG_ARC,
	TAG_BLOCK_COUNTS,
};

/* The file does not state its word size, so each is tried until one fits it exactly. */
static const struct layout {
	unsigned word;
	bool swapped;
} layouts[] = { { 8, false }, { 4, false }, { 8, true }, { 4, true } };

struct decoder {
	struct gmon *gmon;
	struct cursor bytes;
	struct layout layout;
};

static uint64_t number(struct decoder *decoder, size_t size)
{
	uint64_t value = cursor_unsigned(&decoder->bytes, size);

	return decoder->layout.swapped ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

static uint64_t word(struct decoder *decoder)
{
	return number(decoder, decoder->layout.word);
}

static void read_bins(struct decoder *decoder, uint64_t low, uint64_t high, uint64_t count,
		      uint32_t rate)
{
	struct gmon *gmon = decoder->gmon;

	if (high < low || count > cursor_left(&decoder->bytes) / 2 || !rate ||
	    (gmon->rate && gmon->rate != rate)) {
		cursor_fail(&decoder->bytes);
		return;
	}
	gmon->rate = rate;
	gmon->high = MAX(gmon->high, high);
	for (uint64_t i = 0; i < count; i++) {
		uint64_t samples = number(decoder, 2);
		if (samples)
			vector_push(&gmon->bins,
				    (struct gmon_bin){ low + (unsigned __int128)(high - low) *
								       (2 * i + 1) / (2 * count),
						       samples });
	}
}

static void read_arc(struct decoder *decoder, size_t count_size)
{
	struct gmon_arc arc = { word(decoder) };

	arc.to = word(decoder);
	arc.calls = number(decoder, count_size);
	if (arc.calls)
		vector_push(&decoder->gmon->arcs, arc);
}

static void read_gnu_record(struct decoder *decoder)
{
	enum tag tag = cursor_u8(&decoder->bytes);

	if (tag == TAG_HISTOGRAM) {
		uint64_t low = word(decoder), high = word(decoder);
		uint64_t count = number(decoder, 4), rate = number(decoder, 4);
		const uint8_t *dimension = cursor_bytes(&decoder->bytes, DIMENSION_SIZE);
		if (!decoder->bytes.failed && (*dimension < 'A' || *dimension > 'z'))
			cursor_fail(&decoder->bytes);
		read_bins(decoder, low, high, count, rate);
	} else if (tag == TAG_ARC) {
		read_arc(decoder, 4);
	} else if (tag == TAG_BLOCK_COUNTS) {
		cursor_bytes(&decoder->bytes, number(decoder, 4) * 2 * decoder->layout.word);
	} else {
		cursor_fail(&decoder->bytes);
	}
}

static bool read_gnu(struct decoder *decoder)
{
	cursor_bytes(&decoder->bytes, strlen("gmon"));
	if (number(decoder, 4) != GNU_VERSION)
		return false;
	cursor_bytes(&decoder->bytes, GNU_HEADER_SIZE - 8);
	while (cursor_left(&decoder->bytes))
		read_gnu_record(decoder);
	return !decoder->bytes.failed;
}

/* One header, whose size counts the histogram too, and then arcs to the end. */
static bool read_bsd(struct decoder *decoder)
{
	size_t header_size = 2 * decoder->layout.word + 6 * 4;
	uint64_t low = word(decoder), high = word(decoder), size = number(decoder, 4);

	if (number(decoder, 4) != BSD_VERSION || size < header_size)
		return false;
	uint32_t rate = number(decoder, 4);
	cursor_bytes(&decoder->bytes, 3 * sizeof(uint32_t));
	read_bins(decoder, low, high, (size - header_size) / 2, rate);
	while (cursor_left(&decoder->bytes))
		read_arc(decoder, decoder->layout.word);
	return !decoder->bytes.failed;
}

static bool is_gnu(struct mapped_file file)
{
	return file.size >= strlen("gmon") + 4 && memcmp(file.bytes, "gmon", 4) == 0 &&
	       !file.bytes[5] && !file.bytes[6];
}

bool gmon_is_marked(struct mapped_file file)
{
	for (size_t i = 0; file.size && i < COUNT_OF(layouts); i++) {
		struct decoder decoder = { NULL, cursor_over(file.bytes, file.size), layouts[i] };
		cursor_bytes(&decoder.bytes, 2 * layouts[i].word + 4);
		if (number(&decoder, 4) == BSD_VERSION)
			return true;
	}
	return is_gnu(file);
}

struct error *gmon_decode(struct gmon *gmon, struct mapped_file file)
{
	for (size_t i = 0; file.size && i < COUNT_OF(layouts); i++) {
		struct decoder decoder = { gmon, cursor_over(file.bytes, file.size), layouts[i] };
		gmon->word_size = layouts[i].word;
		if (is_gnu(file) ? read_gnu(&decoder) : read_bsd(&decoder))
			return NULL;
		gmon_release(gmon);
	}
	return error_new("it is cut short or damaged, or a gmon.out of an unknown version");
}

void gmon_release(struct gmon *gmon)
{
	vector_release(&gmon->bins);
	vector_release(&gmon->arcs);
	*gmon = (struct gmon){ 0 };
}
