/* The harness of `extinfo fuzz`. Compile it, as C or as C++, together with your own extinfo_parse:
 *
 *     cc -g -fsanitize=address parser.c extinfo_harness.c -o harness
 *     extinfo fuzz --harness ./harness                            many blobs in one process
 *     ./harness BLOB [INPUTS OUTPUTS SHAPE_TYPE [OUT]]            one saved blob; exit 0 means accepted
 *     ./harness BLOB 1 1 1 [OUT] --output 0 --shape 4,8           and one update; also --input, or --session-id 7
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
/* Yours. It returns 0 to accept the blob. If it changes the blob, give `fuzz` the flag --expect-patch. */
int extinfo_parse(uint8_t *blob, size_t size, uint32_t inputs, uint32_t outputs, int32_t shape_type);
/* Yours if you like. One is called after extinfo_parse has accepted the same buffer, and changes it in place. It
 * returns 0, or anything else to refuse. They are weak, so their address is null if you leave them out. */
__attribute__((weak))
int extinfo_set_shape(uint8_t *blob, size_t size, int is_output, uint32_t index, const int64_t *dims, uint32_t rank);
__attribute__((weak))
int extinfo_set_session_id(uint8_t *blob, size_t size, uint64_t session_id);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
#ifdef __cplusplus
}
#endif

#ifdef __APPLE__ /* its linker lets no symbol stay undefined, so they are looked up at run time */
#include <dlfcn.h>
#define extinfo_set_shape ((__typeof__(&extinfo_set_shape))dlsym(RTLD_DEFAULT, "extinfo_set_shape"))
#define extinfo_set_session_id ((__typeof__(&extinfo_set_session_id))dlsym(RTLD_DEFAULT, "extinfo_set_session_id"))
#endif

enum { MAX_BLOB_SIZE = 4 << 20, MAX_DIMS = 1024, HEADER_SIZE = 8, ENTRY_SIZE = 68, MARK_SIZE = 4 };
enum { MAX_TENSORS = 511, MAX_SHAPE_TYPE = 4 }; /* of an op that libFuzzer makes up */
enum { SHAPE_TYPE = 0, INPUT_SHAPE = 1, OUTPUT_SHAPE = 2, SESSION_INFO = 5 };
static const char MARK[] = "EXTI"; /* greets extinfo, and ends a seed that carries its op's facts */

struct header {
    uint32_t type, length;
};

struct facts {
    uint32_t inputs, outputs;
    int32_t shape_type;
};

enum { AN_INPUT, AN_OUTPUT, THE_SESSION };
static struct {
    uint32_t target, rank;
    uint64_t number; /* the tensor's index, or the session id */
} update;
static int64_t update_dims[MAX_DIMS];

/* Your code gets buffers of exactly the right size, so that a sanitizer sees one byte too many. Even malloc(0) has one
 * readable byte. So an empty buffer is the end of a small allocation. */
static uint8_t *exact_copy(const void *data, size_t size) {
    uint8_t *buffer = (uint8_t *)calloc(size ? size : sizeof(int64_t), 1);
    if (!buffer) abort();
    if (!size) return buffer + sizeof(int64_t);
    return (uint8_t *)memcpy(buffer, data, size);
}

static void free_copy(uint8_t *copy, size_t size) { free(size ? copy : copy - sizeof(int64_t)); }

static int is_update_defined(void) {
    return update.target == THE_SESSION ? extinfo_set_session_id != NULL : extinfo_set_shape != NULL;
}

static int call_update(uint8_t *blob, size_t size) {
    size_t dims_size = update.rank * sizeof(int64_t);
    uint8_t *dims;
    int verdict;
    if (update.target == THE_SESSION) return extinfo_set_session_id(blob, size, update.number);
    dims = exact_copy(update_dims, dims_size);
    verdict = extinfo_set_shape(blob, size, update.target == AN_OUTPUT, (uint32_t)update.number,
                                (const int64_t *)(void *)dims, update.rank);
    free_copy(dims, dims_size);
    return verdict;
}

static int has_two_records(const uint8_t *data, size_t size, uint32_t type) {
    size_t at = 0, found = 0;
    struct header header;
    for (; at + HEADER_SIZE <= size; at += HEADER_SIZE + (size_t)header.length) {
        memcpy(&header, data + at, HEADER_SIZE);
        found += header.type == type;
    }
    return found > 1;
}

/* If the record is there twice, your code may update one copy and read the other. So it then parses the result, and
 * what it prints must be the new value. */
static int make_update(uint8_t *blob, size_t size, struct facts op) {
    static const uint32_t record_types[] = {INPUT_SHAPE, OUTPUT_SHAPE, SESSION_INFO};
    int is_repeated = has_two_records(blob, size, record_types[update.target]);
    int verdict = call_update(blob, size);
    if (!verdict && is_repeated) {
        uint8_t *result = exact_copy(blob, size);
        fflush(NULL);
        fputs("harness: the record is there twice, so the updated blob is parsed again\n", stderr);
        extinfo_parse(result, size, op.inputs, op.outputs, op.shape_type);
        if (memcmp(result, blob, size)) fputs("harness: that parse changed the blob\n", stderr);
        free_copy(result, size);
    }
    return verdict;
}

/* The op that a blob's own records describe. */
static struct facts facts_in(const uint8_t *data, size_t size) {
    struct facts op = {0, 0, 1};
    struct header header;
    size_t at = 0;
    for (; size - at >= HEADER_SIZE; at += header.length) {
        memcpy(&header, data + at, HEADER_SIZE);
        at += HEADER_SIZE;
        if (header.length > size - at) break;
        if (header.type == SHAPE_TYPE && header.length == sizeof op.shape_type) {
            memcpy(&op.shape_type, data + at, sizeof op.shape_type);
        }
        if (header.type == INPUT_SHAPE) op.inputs = header.length / ENTRY_SIZE;
        if (header.type == OUTPUT_SHAPE) op.outputs = header.length / ENTRY_SIZE;
    }
    return op;
}

/* The op of one of libFuzzer's inputs. A seed ends with the op's facts and the mark, which are then cut off.
 *
 * libFuzzer changes those facts too. But a real parser gets them from its caller and may trust them, for example to
 * allocate memory for each tensor. So they are brought into the range of a real op. */
static struct facts take_facts(const uint8_t *data, size_t *size) {
    struct facts op;
    if (*size >= sizeof op + MARK_SIZE && !memcmp(data + *size - MARK_SIZE, MARK, MARK_SIZE)) {
        *size -= sizeof op + MARK_SIZE;
        memcpy(&op, data + *size, sizeof op);
        op.inputs %= MAX_TENSORS + 1;
        op.outputs %= MAX_TENSORS + 1;
    } else {
        op = facts_in(data, *size); /* the blob's size limits these counts */
    }
    op.shape_type = (int32_t)((uint32_t)op.shape_type % (MAX_SHAPE_TYPE + 1));
    return op;
}

/* libFuzzer gives only bytes, so their hash picks the update: any rank up to 9, and any index up to one past the last. */
static void pick_update(const uint8_t *data, size_t size, struct facts op) {
    uint64_t hash = 0;
    size_t at;
    for (at = 0; at < size; at++) hash = (hash % 1000003) * 257 + data[at];
    update.target = (uint32_t)(hash % 3);
    update.rank = (uint32_t)(hash / 3 % 10);
    update.number = hash / 30 % ((update.target == AN_OUTPUT ? op.outputs : op.inputs) + (uint64_t)1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct facts op = take_facts(data, &size);
    uint8_t *blob = exact_copy(data, size);
    if (!extinfo_parse(blob, size, op.inputs, op.outputs, op.shape_type)) {
        pick_update(data, size, op);
        if (is_update_defined()) call_update(blob, size);
    }
    free_copy(blob, size);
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

/* A reply is the verdict, and the blob as your code left it. The buffer is freed before the last reply for a blob.
 * So if your code has freed it too, the sanitizer's report belongs to this blob, and not to the next one. */
static int reply(int replies, int32_t verdict, uint8_t *blob, size_t size, int is_last) {
    memcpy(storage, &verdict, sizeof verdict);
    if (size) memcpy(storage + sizeof verdict, blob, size);
    if (is_last) free_copy(blob, size);
    fflush(NULL); /* what your code printed belongs to this reply */
    return transfer(replies, storage, sizeof verdict + size, 1);
}

/* Talks to `extinfo fuzz --harness`, until extinfo closes the pipe. After a crash or a hang, it starts a new process.
 *
 * 1. We send the mark. Its last letter is raised by 1 if extinfo_set_shape is defined, and by 2 if
 *    extinfo_set_session_id is defined.
 * 2. extinfo sends a blob's size, the op's facts and the blob. We parse the blob, and reply.
 * 3. If the size has its top bit set and the blob is accepted, extinfo sends an update and its dims. We make the
 *    update, and reply again. Then we go on with step 2.
 *
 * Users keep programs that they built with an earlier release of this file, so these steps must not change. */
static int serve(int requests, int replies) {
    struct {
        uint32_t size;
        struct facts op;
    } request;
    memcpy(storage, MARK, MARK_SIZE);
    if (extinfo_set_shape != NULL) storage[MARK_SIZE - 1] += 1;
    if (extinfo_set_session_id != NULL) storage[MARK_SIZE - 1] += 2;
    if (!transfer(replies, storage, MARK_SIZE, 1)) return 2;
    while (transfer(requests, &request, sizeof request, 0)) {
        size_t size = request.size & INT32_MAX;
        uint8_t *blob;
        int verdict;
        if (size > MAX_BLOB_SIZE || !transfer(requests, storage, size, 0)) return 2;
        blob = exact_copy(storage, size);
        verdict = extinfo_parse(blob, size, request.op.inputs, request.op.outputs, request.op.shape_type);
        if (!verdict && size != request.size) {
            if (!reply(replies, verdict, blob, size, 0) || !transfer(requests, &update, sizeof update, 0)) return 2;
            if (update.rank > MAX_DIMS || !transfer(requests, update_dims, update.rank * sizeof(int64_t), 0)) return 2;
            verdict = make_update(blob, size, request.op);
        }
        if (!reply(replies, verdict, blob, size, 1)) return 2;
    }
    return 0;
}

/* Reads an update from the end of the command line, and gives the number of words that it takes. */
static int read_update(int argc, char **argv) {
    char *dims = argv[argc - 1];
    if (argc > 2 && !strcmp(argv[argc - 2], "--session-id")) {
        update.target = THE_SESSION;
        update.number = strtoull(argv[argc - 1], NULL, 0);
        return 2;
    }
    if (argc < 5 || strcmp(argv[argc - 2], "--shape")) return 0;
    update.target = strcmp(argv[argc - 4], "--output") ? AN_INPUT : AN_OUTPUT;
    update.number = strtoull(argv[argc - 3], NULL, 0);
    while (update.rank < MAX_DIMS && (dims = strpbrk(dims, "-0123456789")) != NULL) {
        update_dims[update.rank++] = strtoll(dims, &dims, 10);
    }
    return 4;
}

static int run_one(int argc, char **argv, int has_update) {
    FILE *file = fopen(argv[1], "rb");
    struct facts op;
    uint8_t *blob;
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
    blob = exact_copy(storage, size);
    verdict = extinfo_parse(blob, size, op.inputs, op.outputs, op.shape_type);
    if (!verdict && has_update) verdict = make_update(blob, size, op);
    if (size) memcpy(storage, blob, size);
    free_copy(blob, size);
    if (argc == 6) {
        file = fopen(argv[5], "wb");
        if (!file || fwrite(storage, 1, size, file) != size || fclose(file)) return perror(argv[5]), 2;
    }
    return verdict != 0;
}

/* Weak, so that libFuzzer's own main takes its place. */
__attribute__((weak)) int main(int argc, char **argv) {
    const char *pipes = getenv("EXTINFO_PIPES");
    int requests, replies, words;
    if (pipes && sscanf(pipes, "%d,%d", &requests, &replies) == 2) return serve(requests, replies);
    words = read_update(argc, argv);
    argc -= words;
    if (words && !is_update_defined()) return fputs("this program does not define that update\n", stderr), 2;
    if (argc == 2 || argc == 5 || argc == 6) return run_one(argc, argv, words);
    fprintf(stderr, "usage: %s BLOB [INPUTS OUTPUTS SHAPE_TYPE [OUT]] [UPDATE]\n", argv[0]);
    fprintf(stderr, "   or: extinfo fuzz --harness %s\n", argv[0]);
    fputs("UPDATE is --input N --shape DIMS, --output N --shape DIMS, or --session-id ID\n", stderr);
    return 2;
}
