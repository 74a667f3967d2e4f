/* A parser with the verdicts of `ge`, which prints nothing. BUG switches on bugs by name. A number is a record type. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER = 8, ENTRY = 68, TYPES = 12 };

static int bug(const char *name) {
    const char *chosen = getenv("BUG");
    return chosen && strstr(chosen, name);
}

static int bug_in(const char *name, uint32_t type) {
    char numbered[32];
    snprintf(numbered, sizeof numbered, "%s-%u", name, type);
    return bug(numbered);
}

static void read_payload(const volatile uint8_t *payload, uint32_t size) {
    while (size--) (void)*payload++;
}

int extinfo_parse(uint8_t *blob, size_t size, uint32_t inputs, uint32_t outputs, int32_t shape_type) {
    const uint32_t sizes[TYPES] = {4, inputs * ENTRY, outputs * ENTRY, 4, 0, 17, 8, 4, 17, 0, 0, 16};
    size_t offset = 0;
    uint32_t header[2];
    for (; offset + HEADER <= size; offset += HEADER + (size_t)header[1]) {
        const uint8_t *payload = blob + offset + HEADER;
        uint32_t type, length;
        memcpy(header, blob + offset, HEADER);
        type = header[0], length = header[1];
        if (length > size - offset - HEADER && !bug("no-bounds")) return 1;
        if (type >= TYPES || type == 4 || type == 9 || type == 10 || bug_in("unchecked", type)) continue;
        if (bug_in("any-length", type) && length != sizes[type]) continue;
        if (bug_in("reads-first", type)) read_payload(payload, sizes[type]);
        if (bug_in("long", type) ? length < sizes[type] : length != sizes[type]) return 1;
        read_payload(payload, sizes[type]);
        if (type == 0 && memcmp(payload, &shape_type, 4)) return 1;
    }
    return !size || offset != size;
}
