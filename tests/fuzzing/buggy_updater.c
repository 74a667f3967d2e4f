/* A parser for the shapes and the session, with both update functions. BUG switches on bugs by name. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER = 8, ENTRY = 68, MAX_RANK = 8, SESSION = 5 };

static uint8_t *first[SESSION + 1], *last[SESSION + 1]; /* the payloads, by type */
static uint32_t counts[3];
static int32_t op_shape_type;
static uint64_t session_id;

static int bug(const char *name) {
    const char *chosen = getenv("BUG");
    return chosen && strstr(chosen, name);
}

static void print_shape(const char *side, uint32_t index, const uint8_t *entry) {
    int64_t dims[MAX_RANK];
    int rank = 0, axis;
    memcpy(dims, entry + 4, sizeof dims);
    while (rank < MAX_RANK && dims[rank] != INT64_MIN) rank++;
    if (rank == MAX_RANK && bug("silent-at-8")) return;
    printf("extinfo: %s %u shape = [", side, index);
    for (axis = 0; axis < rank; axis++) printf("%" PRId64 " ", dims[axis]);
    puts("]");
}

static int is_silent_on_session(void) {
    if (bug("only-if-on")) return !first[SESSION] || first[SESSION][16] != 1;
    return bug("silent-id") && session_id >> 32;
}

static void overwrite(uint32_t type, uint32_t length, uint8_t *payload) {
    if (type == SESSION && length == 17 && bug("clears-id")) memset(payload, 0, 8);
    if (type == 6 && length == 8 && bug("sets-bit")) payload[0] |= 1;
    if (type == 11 && length == 16 && bug("zeroes-workspace")) memset(payload, 0, 16);
    if (type == 11 && length == 16 && bug("fills-workspace")) memset(payload, 1, 16);
}

int extinfo_parse(uint8_t *blob, size_t size, uint32_t inputs, uint32_t outputs, int32_t shape_type) {
    size_t offset = 0;
    uint32_t header[2], index;
    memset(first, 0, sizeof first);
    counts[1] = inputs, counts[2] = outputs, op_shape_type = shape_type;
    for (; size - offset >= HEADER; offset += HEADER + (size_t)header[1]) {
        memcpy(header, blob + offset, HEADER);
        if (header[1] > size - offset - HEADER) return 1;
        overwrite(header[0], header[1], blob + offset + HEADER);
        if (header[0] != 1 && header[0] != 2 && header[0] != SESSION) continue;
        if (header[1] != (header[0] == SESSION ? 17 : counts[header[0]] * ENTRY)) return 1;
        last[header[0]] = blob + offset + HEADER;
        if (!first[header[0]]) first[header[0]] = last[header[0]];
    }
    if (!size || offset != size) return 1;
    if (!bug("stale-id")) session_id = 77; /* a default is no fault */
    if (first[SESSION]) memcpy(&session_id, first[SESSION], 8);
    if (!is_silent_on_session()) printf("extinfo: session_info session_id = %" PRIu64 "\n", session_id);
    for (index = 0; first[2] && shape_type != 4 && index < outputs; index++) {
        print_shape("output", index, (bug("other-copy") ? last : first)[2] + ENTRY * index);
    }
    return 0;
}

int extinfo_set_shape(uint8_t *blob, size_t size, int is_output, uint32_t index, const int64_t *dims, uint32_t rank) {
    const int type = is_output ? 2 : 1;
    const int64_t end = INT64_MIN;
    uint8_t *slots;
    if (bug("parses-again")) extinfo_parse(blob, size, counts[1], counts[2], op_shape_type);
    if (!first[type] || index >= counts[type] || (rank == 0 && bug("no-scalar"))) return 1;
    if (rank > MAX_RANK) return !bug("any-rank");
    if (rank == 1 && dims[0] == -2 && bug("no-unknown-rank")) return 1;
    if (rank == 1 && dims[0] == -2 && bug("rank-as-scalar")) rank = 0;
    slots = first[type] + ENTRY * index + 4;
    if (bug("clears-slots")) memset(slots, 0, 8 * MAX_RANK);
    if (rank) memcpy(slots, dims, 8 * rank);
    if (rank < MAX_RANK || bug("ninth-slot")) memcpy(slots + 8 * rank, &end, 8);
    return 0;
}

int extinfo_set_session_id(uint8_t *blob, size_t size, uint64_t id) {
    (void)blob, (void)size;
    if (!first[SESSION]) return 0;
    if (bug("same-id") && !memcmp(first[SESSION], &id, 8)) return 0;
    if (bug("id-32")) id = (uint32_t)id;
    if (bug("id-16")) id = (uint16_t)id;
    memcpy(first[SESSION], &id, 8);
    if (bug("own-kernel-id")) memset(first[SESSION] + 8, 0, 8);
    if (bug("nine-bytes")) first[SESSION][8] = 0x55;
    first[SESSION][16] = bug("or-flag") ? first[SESSION][16] | 1 : 1;
    return 0;
}
