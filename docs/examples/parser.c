/* A small ext-info parser with two planted bugs. Compile it with -DFIXED to fix them. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int length_is_right(int32_t type, uint32_t length, uint32_t inputs, uint32_t outputs) {
    switch (type) {
    case 0: case 3: case 7: return length == 4;
    case 1: return length == inputs * 68;
    case 2: return length == outputs * 68;
    case 5: case 8: return length == 17;
    case 6: return length == 8;
    case 11: return length == 16;
    default: return 1;
    }
}

int extinfo_parse(uint8_t *blob, size_t size, uint32_t inputs, uint32_t outputs, int32_t shape_type) {
    size_t offset = 0;
    int has_session = 0;
    while (offset + 8 <= size) {
        int32_t type;
        uint32_t length;
        uint64_t session_id;
        memcpy(&type, blob + offset, 4);
        memcpy(&length, blob + offset + 4, 4);
        if (!length_is_right(type, length, inputs, outputs)) return 1;
#ifdef FIXED
        if (length > size - offset - 8) return 1;
#endif
        if (type == 0 && memcmp(blob + offset + 8, &shape_type, 4)) return 1;
        if (type == 5 && !has_session++ && length <= size - offset - 8) {
            memcpy(&session_id, blob + offset + 8, 8);
#ifndef FIXED
            session_id = (uint32_t)session_id;
#endif
            printf("extinfo: session_info session_id = %" PRIu64 "\n", session_id);
        }
        offset += 8 + (size_t)length;
    }
    return size == 0 || offset != size;
}
