/* A parser with the verdicts of `ge`, for the harness. The environment variable BUG switches on one bug by name.
 * It prints the values that it reads, and makes the updates of `patch --kernel-id 9 --input 0 --shape 6`. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER = 8, ENTRY = 68, MAX_RANK = 8 };

static int bug(const char *name) {
    const char *chosen = getenv("BUG");
    return chosen && !strcmp(chosen, name);
}

static uint64_t load(const uint8_t *at, size_t size) {
    uint64_t value = 0;
    memcpy(&value, at, size);
    return value;
}

static void store(uint8_t *at, int64_t value) { memcpy(at, &value, sizeof value); }

static int is_exact(uint32_t length, uint32_t size, const char *lax_bug) {
    return bug(lax_bug) ? length >= size : length == size;
}

static int length_is_right(int32_t type, uint32_t length, uint32_t inputs, uint32_t outputs) {
    switch (type) {
    case 0: return length == 4;
    case 1: return length % ENTRY == 0 && is_exact(length, inputs * ENTRY, "surplus-inputs");
    case 2: return length == outputs * ENTRY;
    case 3: return is_exact(length, 4, "lax-update-addr");
    case 5: return is_exact(length, 17, "lax-session");
    case 6: return length == 8;
    case 7: return length == 4;
    case 8: return length == 17;
    case 11: return length == 16;
    default: return !(type > 11 && bug("rejects-unknown"));
    }
}

static void print_shape(const uint8_t *slots) {
    int rank = bug("rank-7") ? MAX_RANK - 1 : MAX_RANK, has_ended = 0, printed = 0, axis;
    for (axis = 0; axis < rank; axis++) {
        int64_t dim = (int64_t)load(slots + 8 * axis, 8);
        has_ended |= dim == INT64_MIN;
        if (has_ended && !(bug("past-the-marker") && dim > 0)) continue;
        printf("%s%" PRId64, printed++ ? ", " : "", bug("dims-32") ? (int32_t)dim : dim);
    }
}

static void print_tensors(const char *side, const uint8_t *payload, uint32_t length) {
    uint32_t index;
    for (index = 0; index < length / ENTRY; index++) {
        printf("extinfo: %s %u dtype = %d\n", side, index, (int32_t)load(payload + ENTRY * index, 4));
        printf("extinfo: %s %u shape = [", side, index);
        print_shape(payload + ENTRY * index + 4);
        printf("]\n");
    }
}

static void read_and_update(int32_t type, uint8_t *payload, uint32_t length) {
    if (type == 1 || type == 2) print_tensors(type == 1 ? "input" : "output", payload, length);
    if (type == 1 && length) {
        store(payload + 4, 6);
        if (!bug("update-without-marker")) store(payload + 12, INT64_MIN);
    }
    if (type == 5) {
        int swap = bug("swapped-ids") ? 8 : 0;
        printf("extinfo: session_info session_id = %" PRIu64 "\n", load(payload + swap, bug("id-16") ? 2 : bug("id-32") ? 4 : 8));
        printf("extinfo: session_info kernel_id = %" PRIu64 "\n", load(payload + 8 - swap, 8));
        store(payload + (bug("update-offset") ? 9 : 8), 9);
    }
    if (type == 8) printf("extinfo: async_wait wait_id = %" PRIu64 "\n", load(payload + 1, 4));
}

#ifdef __cplusplus
extern "C"
#endif
int extinfo_parse(uint8_t *blob, size_t size, uint32_t inputs, uint32_t outputs, int32_t shape_type) {
    uint32_t offset = 0, seen = 0;
    while (offset + (uint64_t)HEADER <= size) {
        int32_t type = (int32_t)load(blob + offset, 4);
        uint32_t length = (uint32_t)load(blob + offset + 4, 4);
        uint8_t *payload = blob + offset + HEADER;
        if (!length_is_right(type, length, inputs, outputs)) return 1;
        if (length > size - offset - HEADER) {
            if (bug("read-past-the-end") && type == 6) return load(payload, 8) != 99;
            if (bug("write-past-the-end") && type == 11) store(payload + 8, 0);
            if (!(bug("hang") && length + HEADER == 0)) return 1;
        }
        if (type == 0 && (int32_t)load(payload, 4) != shape_type && !bug("any-shape-type")) return 1;
        if (type >= 0 && type < 32 && !(seen >> type & 1)) {
            seen |= 1u << type;
            read_and_update(type, payload, length);
        }
        offset += HEADER + length;
    }
    return size == 0 || (offset != size && !bug("stray-bytes"));
}
