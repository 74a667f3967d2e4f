/* Stands in for a framework: it builds a blob inside a launch-argument buffer, and hands that to a launch function. */
#include <stdint.h>
#include <string.h>

static unsigned char *put(unsigned char *at, int32_t type, const void *payload, uint32_t length) {
    memcpy(at, &type, 4);
    memcpy(at + 4, &length, 4);
    memcpy(at + 8, payload, length);
    return at + 8 + length;
}

int launch_kernel(const void *args, uint32_t args_size) { return args == NULL || args_size == 0; }

int main(void) {
    static unsigned char args[1024];
    struct __attribute__((packed)) { int32_t dtype; int64_t dims[8]; } tensor = {3, {4, 8, INT64_MIN}};
    int32_t shape_type = 1;
    uint64_t bitmap = 0;
    unsigned char *at = put(args + 133, 4, "Neg", 3);
    at = put(at, 0, &shape_type, sizeof shape_type);
    at = put(at, 6, &bitmap, sizeof bitmap);
    at = put(at, 1, &tensor, sizeof tensor);
    put(at, 2, &tensor, sizeof tensor);
    return launch_kernel(args, sizeof args);
}
