// How to fuzz a C++ class. Handler stands for your own code, and has one planted bug. -DFIXED fixes it.
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

// It reads only output_shape, keeps its own copy of the blob, and returns nothing: it throws to reject.
class Handler {
public:
    explicit Handler(uint32_t outputs) : outputs_(outputs) {}

    void Parse(const std::string &blob) {
        copy_.assign(blob.begin(), blob.end());
        for (size_t offset = 0; offset < copy_.size();) {
            uint32_t header[2];  // the type and the length
            Require(copy_.size() - offset >= sizeof header, "a header is cut off");
            std::memcpy(header, &copy_[offset], sizeof header);
            offset += sizeof header;
            Require(header[1] <= copy_.size() - offset, "a payload is cut off");
            if (header[0] == 2) {
                Require(header[1] == outputs_ * size_t{68}, "output_shape has a wrong length");
                entries_ = copy_.data() + offset;
            }
            offset += header[1];
        }
        Require(!copy_.empty(), "the blob is empty");
    }

    std::vector<int64_t> OutputShape(uint32_t index) const {
        std::vector<int64_t> dims;
#ifdef FIXED
        if (!entries_) return dims;
#endif
        for (int64_t dim; dims.size() < 8; dims.push_back(dim)) {
            std::memcpy(&dim, entries_ + 68 * index + 4 + 8 * dims.size(), sizeof dim);
            if (dim == INT64_MIN) break;
        }
        return dims;
    }

    const std::vector<uint8_t> &Blob() const { return copy_; }

private:
    static void Require(bool holds, const char *complaint) {
        if (!holds) throw std::invalid_argument(complaint);
    }

    uint32_t outputs_;
    std::vector<uint8_t> copy_;
    const uint8_t *entries_ = nullptr;
};

extern "C" int extinfo_parse(uint8_t *blob, size_t size, uint32_t, uint32_t outputs, int32_t) {
    Handler handler(outputs);  // if your code uses one handler again and again, keep it in a static variable
    try {
        handler.Parse(std::string(blob, blob + size));
    } catch (const std::invalid_argument &error) {  // or whatever tells of a failure: a flag, a stubbed logger
        std::puts(error.what());
        return 1;
    }
    // Parse only stores pointers. A wrong one shows when it is used, so call every getter.
    for (uint32_t index = 0; index < outputs; index++) {
        const std::vector<int64_t> dims = handler.OutputShape(index);
        std::printf("extinfo: output %" PRIu32 " shape = [", index);
        for (int64_t dim : dims) std::printf("%" PRId64 ", ", dim);
        std::puts("]");
    }
    // For --expect-patch, call the updates here. They go into the handler's copy, so copy that back.
    std::memcpy(blob, handler.Blob().data(), size);
    return 0;
}
