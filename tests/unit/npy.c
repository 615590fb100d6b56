/* .npy files, against bytes laid out here as NumPy's format describes them. */
#include "serialize/npy.h"

#include "base/random.h"
#include "tests/support/fixture.h"

#include <stdlib.h>
#include <unistd.h>

static bool read_bytes(Fixture *fixture, const char *bytes, size_t length, Tensor *tensor)
{
    fixture->diagnostics = (Diagnostics){.arena = fixture->arena};
    char path[] = "/tmp/weir-npy-XXXXXX";
    int descriptor = mkstemp(path);
    assert_int_equal(write(descriptor, bytes, length), length);
    close(descriptor);
    bool is_read = npy_read(fixture->arena, path, tensor, &fixture->diagnostics);
    unlink(path);
    return is_read;
}

static Text file_of(Fixture *fixture, int version, const char *header, const void *data,
                    size_t length)
{
    Text file = {.arena = fixture->arena};
    text_append(&file, "\x93NUMPY");
    unsigned char fields[6] = {version, 0, strlen(header) % 256, strlen(header) / 256};
    text_append_bytes(&file, fields, version == 1 ? 4 : 6);
    text_append(&file, header);
    text_append_bytes(&file, data, length);
    return file;
}

static const char *header_of(Fixture *fixture, const char *type, const char *is_fortran,
                             const char *shape)
{
    return arena_format(fixture->arena, "{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", type,
                        is_fortran, shape);
}

static Tensor accept(Fixture *fixture, Text file)
{
    Tensor tensor;
    if (!read_bytes(fixture, file.bytes, file.length, &tensor))
        fail_msg("%s", diagnostics_render(&fixture->diagnostics));
    return tensor;
}

static void assert_refused(Fixture *fixture, Text file, const char *reason)
{
    Tensor tensor;
    assert_false(read_bytes(fixture, file.bytes, file.length, &tensor));
    assert_contains(diagnostics_render(&fixture->diagnostics), reason);
}

static void test_written_bytes(void **state)
{
    Fixture *fixture = *state;
    uint8_t data[] = {1, 2, 3};
    Text out = {.arena = fixture->arena};
    npy_write(&(Tensor){.type = TYPE_U8, .rank = 1, .shape = {3}, .count = 3, .data = data}, &out);
    const char *header = arena_format(fixture->arena, "%-117s\n",
                                      "{'descr': '|u1', 'fortran_order': False, 'shape': (3,), }");
    Text expected = file_of(fixture, 1, header, data, sizeof data);
    assert_int_equal(out.length, expected.length);
    assert_memory_equal(out.bytes, expected.bytes, out.length);
}

static void test_every_type_and_rank_comes_back(void **state)
{
    Fixture *fixture = *state;
    Random random = {3};
    for (Type type = TYPE_BOOL; type < TYPE_COUNT; type++) {
        for (int rank = 0; rank <= 3; rank++) {
            Tensor tensor = {.type = type, .rank = rank, .count = 1};
            for (int i = 0; i < rank; i++)
                tensor.count *= tensor.shape[i] = random_between(&random, 0, 4);
            size_t length = (size_t)tensor.count * (size_t)type_size(type);
            unsigned char *bytes = tensor.data =
                arena_array(fixture->arena, unsigned char, length + 1);
            for (size_t i = 0; i < length; i++)
                bytes[i] = (unsigned char)random_between(&random, 0, type == TYPE_BOOL ? 1 : 255);

            Text file = {.arena = fixture->arena};
            npy_write(&tensor, &file);
            Tensor loaded = accept(fixture, file);
            assert_int_equal(loaded.type, type);
            assert_int_equal(loaded.rank, rank);
            assert_int_equal(loaded.count, tensor.count);
            assert_memory_equal(loaded.shape, tensor.shape, sizeof tensor.shape);
            assert_memory_equal(loaded.data, bytes, length);
        }
    }
}

static void test_byte_orders_and_versions(void **state)
{
    Fixture *fixture = *state;
    Tensor big = accept(fixture, file_of(fixture, 1, header_of(fixture, "'>i2'", "False", "(2,)"),
                                         "\x01\x02\xff\xfe", 4));
    assert_memory_equal(big.data, ((int16_t[]){0x0102, -2}), 4);
    Tensor little = accept(fixture, file_of(fixture, 2, header_of(fixture, "'<u4'", "False", "()"),
                                            "\x01\x02\x03\x04", 4));
    assert_int_equal(*(uint32_t *)little.data, 0x04030201);
    Tensor pair = accept(fixture, file_of(fixture, 3, header_of(fixture, "'>c8'", "False", "()"),
                                          "\x3f\x80\0\0\xc0\0\0\0", 8));
    assert_memory_equal(pair.data, ((float[]){1, -2}), 8);
    Tensor truths = accept(
        fixture, file_of(fixture, 1, "{\"shape\":(2L,),\"fortran_order\":False,\"descr\":\"b1\"}",
                         "\0\7", 2));
    assert_memory_equal(truths.data, "\0\1", 2);
}

static void test_fortran_order(void **state)
{
    Fixture *fixture = *state;
    unsigned char data[4][3][2][2] = {0};
    for (int i = 0; i < 24; i++)
        data[i % 4][i / 4 % 3][i / 12][1] = (unsigned char)i;
    Tensor tensor =
        accept(fixture, file_of(fixture, 1, header_of(fixture, "'>i2'", "True", "(2, 3, 4)"), data,
                                sizeof data));
    for (int i = 0; i < 24; i++)
        assert_int_equal(((int16_t *)tensor.data)[i], i);
    assert_int_equal(
        accept(fixture, file_of(fixture, 1, header_of(fixture, "'<f8'", "True", "(3, 0)"), "", 0))
            .count,
        0);
}

static void test_bad_headers(void **state)
{
    Fixture *fixture = *state;
    static const char *const cases[][3] = {
        {"'<f2'", "(1,)", "its elements are '<f2'"},
        {"'|O'", "(1,)", "its elements are '|O'"},
        {"''", "(1,)", "no such type"},
        {"[('a', '<f8')]", "(1,)", "records"},
        {"'<f8'", "(-1,)", "malformed"},
        {"'<f8'", "(1 1)", "malformed"},
        {"'<f8'", "(99999999999999999999,)", "malformed"},
        {"'<f8', 'descr': '<f8'", "(1,)", "malformed"},
        {"'<f8'", "(4294967296, 4294967296)", "too large"},
        {"'<f8'", "(1000000000000,)", "needs 8000000000000 bytes of data, but it has 8"},
        {"'<f4'", "(1,)", "needs 4 bytes of data, but it has 8"},
        {"'<f8'", "(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)", "more than 16 dimensions"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_refused(fixture,
                       file_of(fixture, 1, header_of(fixture, cases[i][0], "False", cases[i][1]),
                               "12345678", 8),
                       cases[i][2]);
    assert_refused(fixture, file_of(fixture, 4, "{}", "", 0), "version 4");
    assert_refused(fixture, (Text){.bytes = "PK\3\4", .length = 4}, ".npz");
}

static void test_every_truncation_is_refused(void **state)
{
    Fixture *fixture = *state;
    Text file = file_of(fixture, 2, header_of(fixture, "'<i4'", "False", "(2,)"), "12345678", 8);
    accept(fixture, file);
    while (file.length-- > 0)
        assert_refused(fixture, file, "cannot read this array");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(test_written_bytes),
        FIXTURE_TEST(test_every_type_and_rank_comes_back),
        FIXTURE_TEST(test_byte_orders_and_versions),
        FIXTURE_TEST(test_fortran_order),
        FIXTURE_TEST(test_bad_headers),
        FIXTURE_TEST(test_every_truncation_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
