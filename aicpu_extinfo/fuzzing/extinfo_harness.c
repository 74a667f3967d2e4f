/* The harness of `extinfo fuzz`. Compile it, as C or as C++, together with your own extinfo_parse:
 *
 *     cc -g -fsanitize=address parser.c extinfo_harness.c -o harness
 *     extinfo fuzz --harness ./harness                            many blobs in one process
 *     ./harness BLOB [INPUTS OUTPUTS SHAPE_TYPE [OUT]]            one saved blob; exit 0 means accepted
 *
 * With -fsanitize=fuzzer it is a libFuzzer target, and `extinfo fuzz --corpus DIR` writes seeds for it.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif
/* Yours. It returns 0 to accept the blob, and may change it in place. */
int extinfo_parse(uint8_t *blob, size_t size, uint32_t inputs, uint32_t outputs, int32_t shape_type);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
#ifdef __cplusplus
}
#endif

enum { MAX_BLOB_SIZE = 4 << 20, HEADER_SIZE = 8, ENTRY_SIZE = 68, MARK_SIZE = 4 };
static const char MARK[] = "EXTI"; /* greets extinfo, and ends a seed that carries its op's facts */

struct facts {
    uint32_t inputs, outputs;
    int32_t shape_type;
};

/* The parser gets a buffer of exactly the blob's size, so that a sanitizer sees one byte too many. */
static int parse_exactly(const uint8_t *data, size_t size, struct facts op, uint8_t *after) {
    uint8_t *buffer = (uint8_t *)malloc(size ? size : 1);
    uint8_t *blob = size ? buffer : buffer + 1; /* even malloc(0) has one readable byte */
    int verdict;
    if (!buffer) abort();
    if (size) memcpy(blob, data, size);
    verdict = extinfo_parse(blob, size, op.inputs, op.outputs, op.shape_type);
    if (after && size) memcpy(after, blob, size);
    free(buffer);
    return verdict;
}

/* The facts at the end of a seed, which are then cut off. A bare blob gets those that its own records give. */
static struct facts take_facts(const uint8_t *data, size_t *size) {
    struct facts op = {0, 0, 1};
    size_t at = 0;
    if (*size >= sizeof op + MARK_SIZE && !memcmp(data + *size - MARK_SIZE, MARK, MARK_SIZE)) {
        *size -= sizeof op + MARK_SIZE;
        memcpy(&op, data + *size, sizeof op);
        return op;
    }
    while (*size - at >= HEADER_SIZE) {
        uint32_t header[2]; /* the type and the length */
        memcpy(header, data + at, HEADER_SIZE);
        at += HEADER_SIZE;
        if (header[1] > *size - at) break;
        if (header[0] == 0 && header[1] == sizeof op.shape_type) memcpy(&op.shape_type, data + at, header[1]);
        if (header[0] == 1) op.inputs = header[1] / ENTRY_SIZE;
        if (header[0] == 2) op.outputs = header[1] / ENTRY_SIZE;
        at += header[1];
    }
    return op;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct facts op = take_facts(data, &size);
    parse_exactly(data, size, op, NULL);
    return 0;
}

static int transfer(int descriptor, void *data, size_t size, int is_write) {
    uint8_t *at = (uint8_t *)data;
    while (size) {
        ssize_t done = is_write ? write(descriptor, at, size) : read(descriptor, at, size);
        if (done <= 0) return 0;
        at += done;
        size -= (size_t)done;
    }
    return 1;
}

static uint8_t storage[sizeof(int32_t) + MAX_BLOB_SIZE + sizeof(struct facts) + MARK_SIZE];

/* A request is the size, the facts and the blob. The reply is the verdict and the blob as the parser left it.
 * After a crash or a hang, extinfo starts a new process. */
static int serve(int requests, int replies) {
    struct {
        uint32_t size;
        struct facts op;
    } request;
    uint8_t *blob = storage + sizeof(int32_t);
    memcpy(storage, MARK, MARK_SIZE);
    if (!transfer(replies, storage, MARK_SIZE, 1)) return 2;
    while (transfer(requests, &request, sizeof request, 0)) {
        int32_t verdict;
        if (request.size > MAX_BLOB_SIZE || !transfer(requests, blob, request.size, 0)) return 2;
        verdict = parse_exactly(blob, request.size, request.op, blob);
        fflush(NULL); /* what the parser printed belongs to this blob */
        memcpy(storage, &verdict, sizeof verdict);
        if (!transfer(replies, storage, sizeof verdict + request.size, 1)) return 2;
    }
    return 0;
}

static int run_one(int argc, char **argv) {
    FILE *file = fopen(argv[1], "rb");
    struct facts op;
    size_t size;
    int verdict;
    if (!file) return perror(argv[1]), 2;
    size = fread(storage, 1, sizeof storage, file);
    fclose(file);
    if (argc == 2) {
        op = take_facts(storage, &size);
    } else {
        op.inputs = (uint32_t)strtoul(argv[2], NULL, 0);
        op.outputs = (uint32_t)strtoul(argv[3], NULL, 0);
        op.shape_type = (int32_t)strtol(argv[4], NULL, 0);
    }
    verdict = parse_exactly(storage, size, op, storage);
    if (argc == 6) {
        file = fopen(argv[5], "wb");
        if (!file || fwrite(storage, 1, size, file) != size || fclose(file)) return perror(argv[5]), 2;
    }
    return verdict != 0;
}

/* Weak, so that libFuzzer's own main takes its place. */
__attribute__((weak)) int main(int argc, char **argv) {
    const char *pipes = getenv("EXTINFO_PIPES");
    int requests, replies;
    if (pipes && sscanf(pipes, "%d,%d", &requests, &replies) == 2) return serve(requests, replies);
    if (argc == 2 || argc == 5 || argc == 6) return run_one(argc, argv);
    fprintf(stderr, "usage: %s BLOB [INPUTS OUTPUTS SHAPE_TYPE [OUT]]\n   or: extinfo fuzz --harness %s\n", argv[0], argv[0]);
    return 2;
}
