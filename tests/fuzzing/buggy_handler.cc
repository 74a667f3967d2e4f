// A handler with the habits of real ones. The environment variable BUG switches on bugs by name, with spaces between.
// It has the verdicts of `ge` for the shapes and the session, and updates output 0 to [4, 8] as the device does.
#include <cassert>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

static bool bug(const char *name) {
    const char *chosen = getenv("BUG");
    return chosen && strstr(chosen, name);
}

namespace ge {
template <typename Dim> class Handler {
public:
    bool Parse(const uint8_t *blob, size_t size, uint32_t inputs, uint32_t outputs, int32_t shape_type) {
        std::vector<uint8_t>(blob, blob + size).swap(copy_);
        records_.clear();
        if (!bug("stale-session")) session_ = nullptr;
        size_t offset = 0;
        for (uint32_t header[2]; offset + 8 <= size; offset += 8 + size_t{header[1]}) {
            memcpy(header, &copy_[offset], 8);
            const uint32_t type = header[0], length = header[1];
            uint8_t *payload = copy_.data() + offset + 8;
            if (bug("asserts")) Check(type, length);
            if (type == 1 && length != inputs * 68) return false;
            if (type == 2 && length != outputs * 68 && !(shape_type == 4 && bug("as-in-2020"))) return false;
            if (type == 0 && bug("as-in-2020")) {
                if (length != 4 || size - offset < 12 || memcmp(payload, &shape_type, 4)) return false;
            }
            if (type == 6 && length != 8 && bug("checks-bitmap")) return false;
            if (type == 5 && length != 17) return false;
            if (length > size - offset - 8 && !bug("no-bounds")) return false;
            if (type == 6 && length == 8 && length > size - offset - 8) return *payload == 99;
            if (type == 9 && bug("in-a-map")) Index(payload, length + 4);
            if (type == 5) session_ = payload;
            if (type == 4 && length > 1000 && bug("double-free")) Free(malloc(1));
            if (type == 4 && length > 1000 && bug("long-name")) Load(nullptr);
            if (type != 6 || length == 8) records_.emplace(type, payload);
        }
        if (offset < size) puts("bytes are left over");
        return size && (offset == size || bug(offset > size ? "no-bounds" : "stray-bytes"));
    }

    void PrintSession() const {
        if (session_) printf("[INFO] GE(7,a.out) \033[32mextinfo: session_info session_id = %" PRIu64 "\033[0m\n", Load(session_));
    }

    void Update(uint32_t outputs) {
        const bool is_static = records_.count(6) && *records_[6] & 1;
        if (session_ && bug("own-kernel-id")) session_[8]++;
        if (!outputs || !records_.count(2) || is_static) return;
        const Dim dims[] = {4, 8, INT64_MIN};
        memcpy(records_[2] + 4, dims, bug("no-marker") ? 16 : 24);
        if (bug("wrong-dtype")) records_[2][0] ^= 1;
    }

    const uint8_t *Blob() const { return copy_.data(); }

private:
    static uint64_t Load(const uint8_t *at) { return *reinterpret_cast<const uint64_t *>(at); }

    static void Check(uint32_t type, uint32_t length) {
        assert(type != 0xFFFFFFFF);
        assert(type != 4 || length != 5000);
    }

    static void Free(void *volatile memory) {
        free(memory);
        free(memory);
    }

    void Index(const uint8_t *payload, uint32_t length) {
        std::map<uint32_t, std::vector<std::string>> listed = {{1, {}}};
        for (uint32_t at = 0; at + 4 <= length; at += 4) listed[*reinterpret_cast<const uint32_t *>(payload + at)];
    }

    std::vector<uint8_t> copy_;
    std::map<uint32_t, uint8_t *> records_;
    uint8_t *session_ = nullptr;
};
}  // namespace ge

extern "C" int extinfo_parse(uint8_t *blob, size_t size, uint32_t inputs, uint32_t outputs, int32_t shape_type) {
    static ge::Handler<int64_t> handler;
    if (!handler.Parse(blob, size, inputs, outputs, shape_type)) return 1;
    handler.PrintSession();
    if (bug("updates")) handler.Update(outputs);
    memcpy(blob, handler.Blob(), size);
    return 0;
}
