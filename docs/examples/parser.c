/* A small ext-info parser with a planted fault: it reads the shape type before it knows that the payload is there.
 * Compile with -DMENDED to mend it. Exit 0 accepts the blob, and exit 1 rejects it. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile int32_t shape_type;

static int length_suits(int32_t type, uint32_t length) {
    switch (type) {
    case 0: case 3: case 7: return length == 4;
    case 1: case 2: return length % 68 == 0;
    case 5: case 8: return length == 17;
    case 6: return length == 8;
    case 11: return length == 16;
    default: return 1;
    }
}

static int accepts(const unsigned char *blob, size_t size) {
    size_t offset = 0;
    while (offset + 8 <= size) {
        int32_t type, value;
        uint32_t length;
        memcpy(&type, blob + offset, 4);
        memcpy(&length, blob + offset + 4, 4);
        if (!length_suits(type, length)) return 0;
#ifdef MENDED
        if (length > size - offset - 8) return 0;
#endif
        if (type == 0) {
            memcpy(&value, blob + offset + 8, 4);
            shape_type = value;
        }
        offset += 8 + (size_t)length;
    }
    return size > 0 && offset == size;
}

int main(int argc, char **argv) {
    static unsigned char buffer[1 << 16];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file) return 2;
    size_t size = fread(buffer, 1, sizeof buffer, file);
    fclose(file);
    unsigned char *blob = memcpy(malloc(size), buffer, size); /* of the exact size, so that the sanitizer can tell */
    int verdict = accepts(blob, size);
    free(blob);
    return !verdict;
}
