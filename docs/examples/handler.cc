// How to fuzz a C++ class. Handler stands for your own code, and has two planted bugs. -DFIXED fixes them.
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <vector>

// It keeps its own copy of the blob, and throws to reject a blob or to refuse an update.
class Handler {
public:
    Handler(uint32_t inputs, uint32_t outputs, int32_t shape_type) : counts_{inputs, outputs}, shape_type_(shape_type) {}

    void Parse(const uint8_t *blob, size_t size) {
        Require(size > 0, "the blob is empty");
        copy_.assign(blob, blob + size);
        size_t offset = 0;
        while (offset < size) {
            Require(size - offset >= 8, "a header is cut off");
            const int32_t type = Load<int32_t>(&copy_[offset]);
            const uint32_t length = Load<uint32_t>(&copy_[offset + 4]);
            offset += 8;
            Require(length <= size - offset, "a payload is cut off");
            ParseRecord(type, copy_.data() + offset, length);
            offset += length;
        }
    }

    uint32_t Count(bool is_output) const {
#ifdef FIXED
        if (entries_[is_output] == nullptr) return 0;
#endif
        return counts_[is_output];
    }

    int32_t Dtype(bool is_output, uint32_t index) const { return Load<int32_t>(Entry(is_output, index)); }

    std::vector<int64_t> Shape(bool is_output, uint32_t index) const {
        std::vector<int64_t> dims;
        for (uint32_t axis = 0; axis < kMaxRank; axis++) {
            const int64_t dim = Load<int64_t>(Entry(is_output, index) + 4 + 8 * axis);
            if (dim == kEnd) break;
            dims.push_back(dim);
        }
        return dims;
    }

    void SetShape(bool is_output, uint32_t index, const int64_t *dims, uint32_t rank) {
        Require(index < Count(is_output), "there is no such tensor");
        Require(rank <= kMaxRank, "a shape has at most 8 dims");
        uint8_t *slots = Entry(is_output, index) + 4;
        for (uint32_t axis = 0; axis < rank; axis++) Store<int64_t>(slots + 8 * axis, dims[axis]);
#ifdef FIXED
        if (rank == kMaxRank) return;
#endif
        Store<int64_t>(slots + 8 * rank, kEnd);
    }

    bool HasSession() const { return session_ != nullptr; }

    uint64_t SessionId() const { return Load<uint64_t>(session_); }

    void SetSessionId(uint64_t session_id) {
        Require(HasSession(), "the blob has no session");
        Store<uint64_t>(session_, session_id);
        session_[16] = 1;
    }

    const uint8_t *Blob() const { return copy_.data(); }

private:
    static constexpr uint32_t kMaxRank = 8;
    static constexpr size_t kEntrySize = 68;
    static constexpr int64_t kEnd = INT64_MIN;

    void ParseRecord(int32_t type, uint8_t *payload, uint32_t length) {
        if (type == 0) {
            Require(length == 4, "shape_type has a wrong length");
            Require(Load<int32_t>(payload) == shape_type_, "the op has another shape type");
        } else if (type == 1 || type == 2) {
            Require(length == counts_[type - 1] * kEntrySize, "the op has another number of tensors");
            entries_[type - 1] = payload;
        } else if (type == 5) {
            Require(length == 17, "session_info has a wrong length");
            session_ = payload;
        }
        if (type == 3 || type == 7) Require(length == 4, "update_addr or topic_type has a wrong length");
        if (type == 6) Require(length == 8, "bitmap has a wrong length");
        if (type == 8) Require(length == 17, "async_wait has a wrong length");
        if (type == 11) Require(length == 16, "workspace_info has a wrong length");
    }

    uint8_t *Entry(bool is_output, uint32_t index) const { return entries_[is_output] + kEntrySize * index; }

    template <typename T> static T Load(const uint8_t *at) {
        T value;
        std::memcpy(&value, at, sizeof value);
        return value;
    }

    template <typename T> static void Store(uint8_t *at, T value) { std::memcpy(at, &value, sizeof value); }

    static void Require(bool holds, const char *complaint) {
        if (!holds) throw std::invalid_argument(complaint);
    }

    uint32_t counts_[2];
    int32_t shape_type_;
    std::vector<uint8_t> copy_;
    uint8_t *entries_[2] = {nullptr, nullptr};
    uint8_t *session_ = nullptr;
};

// From here on, this is the wrapper that you write.

static std::unique_ptr<Handler> handler;  // if your code uses one handler for many blobs, do the same here

// Runs one step, and copies the handler's blob back. Your code may tell of a failure in another way, such as a status.
template <typename Step> static int Run(uint8_t *blob, size_t size, Step step) {
    int status = 0;
    try {
        step();
    } catch (const std::invalid_argument &error) {
        std::puts(error.what());
        status = 1;
    }
    if (size) std::memcpy(blob, handler->Blob(), size);
    return status;
}

// Parse only stores pointers. A wrong pointer shows when it is used, so call every getter.
static void PrintValues() {
    for (bool is_output : {false, true}) {
        const char *side = is_output ? "output" : "input";
        for (uint32_t index = 0; index < handler->Count(is_output); index++) {
            std::printf("extinfo: %s %" PRIu32 " dtype = %" PRId32 "\n", side, index, handler->Dtype(is_output, index));
            std::printf("extinfo: %s %" PRIu32 " shape = [", side, index);
            for (int64_t dim : handler->Shape(is_output, index)) std::printf("%" PRId64 ", ", dim);
            std::puts("]");
        }
    }
    // With a 0 for "no session", fuzz also notices a session that Parse has overlooked.
    const uint64_t session_id = handler->HasSession() ? handler->SessionId() : 0;
    std::printf("extinfo: session_info session_id = %" PRIu64 "\n", session_id);
}

extern "C" int extinfo_parse(uint8_t *blob, size_t size, uint32_t inputs, uint32_t outputs, int32_t shape_type) {
    handler.reset(new Handler(inputs, outputs, shape_type));
    const int status = Run(blob, size, [&] { handler->Parse(blob, size); });
    if (status == 0) PrintValues();
    return status;
}

extern "C" int extinfo_set_shape(uint8_t *blob, size_t size, int is_output, uint32_t index, const int64_t *dims,
                                 uint32_t rank) {
    return Run(blob, size, [&] { handler->SetShape(is_output, index, dims, rank); });
}

extern "C" int extinfo_set_session_id(uint8_t *blob, size_t size, uint64_t session_id) {
    return Run(blob, size, [&] { handler->SetSessionId(session_id); });
}
