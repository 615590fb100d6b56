/* The DaCe reader on small hand-made files: the format's traps, refusals and damage. JSON is
   written with ' for ". */
#include "frontend/dace.h"
#include "base/random.h"
#include "graph/validate.h"
#include "runtime/interpret.h"
#include "tests/support/fixture.h"
#include "viewer/view.h"

#define ZLIB_CONST
#include <zlib.h>

/* clang-format off */
#define SDFG(attributes, arrays, blocks, edges) \
    "{'type':'SDFG','attributes':{'name':'g'," attributes "'_arrays':{" arrays "}}," \
    "'nodes':[" blocks "],'edges':[" edges "]}"
#define ARRAY(name, kind, shape, more) \
    "'" name "':{'type':'" kind "','attributes':{'shape':[" shape "]" more "}}"
#define STATE(nodes, edges) "{'type':'SDFGState','label':'s','nodes':[" nodes "],'edges':[" edges "]}"
#define EMPTY STATE("", "")
#define ACCESS(name) "{'type':'AccessNode','attributes':{'data':'" name "'}}"
#define CODE(text) "{'string_data':'" text "','language':'Python'}"
#define TASKLET(text) "{'type':'Tasklet','attributes':{'label':'t','code':" CODE(text) "}}"
#define RANGE(start, end) "{'start':'" start "','end':'" end "'}"
#define AT(index) RANGE(index, index)
#define SUBSET(key, ranges) ",'" key "':{'type':'Range','ranges':[" ranges "]}"
#define EDGE(from, out, to, in, data, ranges, more) \
    "{'src':'" #from "','src_connector':'" out "','dst':'" #to "','dst_connector':'" in "'," \
    "'attributes':{'data':{'attributes':{'data':'" data "'" SUBSET("subset", ranges) more "}}}}"
#define COPY(from, to, data, ranges, more) EDGE(from, "", to, "", data, ranges, more)
#define GO(from, to, test, assignments) \
    "{'src':'" #from "','dst':'" #to "','attributes':{'data':{'attributes':{'condition':" \
    CODE(test) ",'assignments':{" assignments "}}}}}"
#define X ARRAY("x", "Array", "'6'", "")
#define SET_X(index, code) \
    STATE(TASKLET(code) "," ACCESS("x"), EDGE(0, "o", 1, "", "x", AT(index), ""))
#define TRANSIENT ",'transient':true"

static const char counted_machine[] = SDFG("", X "," ARRAY("t", "Array", "'i + 1'", TRANSIENT),
    SET_X("i", "o = 100") "," EMPTY "," EMPTY ","
    STATE(ACCESS("x") "," ACCESS("t") "," TASKLET("o = a[0] + a[i]") "," ACCESS("x"),
          COPY(0, 1, "x", RANGE("0", "i"), "") "," EDGE(1, "", 2, "a", "t", RANGE("0", "i"), "") ","
          EDGE(2, "o", 3, "", "x", AT("i"), "")),
    GO(1, 0, "(not (i < 4))", "") "," GO(2, 1, "1", "'j':'1','i':'j'") ","
    GO(1, 3, "(i < 4)", "") "," GO(3, 1, "1", "'i':'(i + 1)'"));

#define SWAPPED_CALLEE SDFG("", ARRAY("v", "Array", "'2'", ",'strides':['3']"), \
    STATE(TASKLET("o = 10 * a + b") "," ACCESS("v"), EDGE(0, "o", 1, "", "v", AT("1"), "")), "")
#define NESTED "{'type':'NestedSDFG','attributes':{'symbol_mapping':{'a':'b','b':'a'},'sdfg':" \
    SWAPPED_CALLEE "}}"
static const char nested_column[] = SDFG("", ARRAY("x", "Array", "'2','3'", ""),
    EMPTY "," STATE(NESTED "," ACCESS("x"), EDGE(0, "v", 1, "", "x", RANGE("0", "1") "," AT("1"), "")),
    GO(0, 1, "1", "'a':'2','b':'7'"));

static const char jumping_regions[] = SDFG("", X,
    "{'type':'LoopRegion','label':'rows','attributes':{'loop_variable':'i','init_statement':"
    CODE("i = 0") ",'loop_condition':" CODE("i < 6") ",'update_statement':" CODE("i = i + 1") "},"
    "'nodes':[" SET_X("i", "o = -i") ",{'type':'ConditionalBlock','branches':["
    "[" CODE("i == 1") ",{'nodes':[{'type':'ContinueBlock'}]}],"
    "[" CODE("x[i] == 5") ",{'nodes':[{'type':'BreakBlock'}]}],[null,{'nodes':[]}]]}],"
    "'edges':[" GO(1, 0, "1", "") "]}", "");
/* clang-format on */

static Graph *read_bytes(Fixture *fixture, const char *bytes, size_t length)
{
    Text contents = {.arena = fixture->arena};
    text_append_bytes(&contents, bytes, length);
    fixture->diagnostics = (Diagnostics){.arena = fixture->arena};
    Graph *graph = dace_read(fixture->arena, "g.sdfg", &contents, &fixture->diagnostics);
    graph = graph && graph_validate(graph, &fixture->diagnostics) ? graph : NULL;
    assert_true((graph == NULL) == (fixture->diagnostics.error_count > 0));
    return graph;
}

static char *quoted(Fixture *fixture, const char *text)
{
    char *json = arena_string(fixture->arena, text);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    return json;
}

static Graph *read_valid(Fixture *fixture, const char *text)
{
    Graph *graph = read_bytes(fixture, quoted(fixture, text), strlen(text));
    assert_string_equal(diagnostics_render(&fixture->diagnostics), "");
    return graph;
}

static const char *refusal(Fixture *fixture, const char *text)
{
    assert_null(read_bytes(fixture, quoted(fixture, text), strlen(text)));
    return diagnostics_render(&fixture->diagnostics);
}

static const char *outline(Fixture *fixture, const char *text)
{
    Text out = {.arena = fixture->arena};
    view_outline(read_valid(fixture, text), &out);
    return text_string(&out);
}

/* The memory of the int32 array x, which starts as 1, 2, 3, ..., after a run. */
static const char *run(Fixture *fixture, const char *text)
{
    Graph *graph = read_valid(fixture, text);
    Diagnostics *diagnostics = &fixture->diagnostics;
    Arguments *arguments = arguments_create(fixture->arena, graph, (GivenList){0}, 1, diagnostics);
    assert_non_null(arguments);
    const Buffer *buffer = arguments_find(arguments, "x", diagnostics);
    int32_t *x = buffer->data;
    for (int k = 0; k < buffer->span; k++)
        x[k] = k + 1;
    interpret(graph, arguments, NULL, NULL, diagnostics);
    assert_string_equal(diagnostics_render(diagnostics), "");
    Text out = {.arena = fixture->arena};
    for (int k = 0; k < buffer->span; k++)
        text_format(&out, "%s%d", k ? " " : "", x[k]);
    return text_string(&out);
}

/* `code` reads a = 3 from x[2] and b = 5 from x[4], and writes o to x[2]. */
static const char *with_tasklet(Fixture *fixture, const char *language, const char *code,
                                const char *more)
{
    return arena_format(
        fixture->arena,
        SDFG(
            "", X,
            STATE(ACCESS("x") ",{'type':'Tasklet','attributes':{'label':'t','code':{'string_data':"
                              "'%s','language':'%s'}}}," ACCESS("x"),
                  EDGE(0, "", 1, "a", "x", AT("2"), "") "," EDGE(
                      0, "", 1, "b", "x", AT("4"), "") "," EDGE(1, "o", 2, "", "x", AT("2"), "%s")),
            ""),
        code, language, more);
}

static void computes_as_c_does(void **state)
{
    static const struct {
        const char *language, *code, *more;
        int result;
    } cases[] = {
        {"Python", "o = (- b) // a", "", -1},
        {"Python", "o = (- b) % a", "", -2},
        {"Python", "o = 10 * (b / a)", "", 10},
        {"Python", "o = py_mod(-b, a) + 10 * py_floor(-b, a)", "", -19},
        {"Python", "o = 10 * (dace.float64(b) / a)", "", 16},
        {"Python", "o = dace.uint8(254) + dace.uint8(a)", "", 257},
        {"Python", "o = dace.uint32(a) - b > 0", "", 1},
        {"Python", "o = (dace.int64(1) << 40) >> 38", "", 4},
        {"Python", "o = -a ** 2 + 2 ** b", "", 23},
        {"Python", "o = 1 < a < 2", "", 0},
        {"Python", "o = ((a + 1j * b) ** dace.complex128(2)).real", "", -16},
        {"Python", "o = 7\\no = o + a", "", 10},
        {"Python", "if a > b:\\n    o = 0", ",'dynamic':true", 3},
        {"Python", "s = 0\\nfor k in range(b):\\n  if k == a:\\n    continue\\n  s += k\\no = s",
         "", 7},
        {"Python", "o = 1\\no = b", ",'wcr':'(lambda p, q: (q * p))'", 15},
        {"Python", "o = b", ",'wcr':'lambda p, q: p - q'", -2},
        {"Python", "o = b", ",'wcr':'lambda p, q: 10 * p + q'", 35},
        {"Python", "o = b", ",'wcr':'lambda p, q: q if p > q else p'", 3},
        {"CPP", "o = a & 2 == 2;", "", 1},
        {"CPP", "const double h = (double)b / 2; // half\\no = !(a > b) ? h * 4 : 0;", "", 10},
        {"CPP", "int t = a; { int t = b; t++; } for (int k = 0; k < 2; ++k) t *= 2; o = t;", "",
         12},
    };
    Fixture *fixture = *state;
    for (int k = 0; k < COUNT_OF(cases); k++)
        assert_string_equal(
            run(fixture, with_tasklet(fixture, cases[k].language, cases[k].code, cases[k].more)),
            arena_format(fixture->arena, "1 2 %d 4 5 6", cases[k].result));
}

static void divides_exactly_in_subscripts(void **state)
{
    assert_string_equal(run(*state, SDFG("", X, SET_X("1/2 + 5/2", "o = 0"), "")), "1 2 3 0 5 6");
    assert_string_equal(run(*state, SDFG("", X, SET_X("SymExpr(ceiling(7i64/2), 9)", "o = 0"), "")),
                        "1 2 3 4 0 6");
}

static void lifts_a_machine_with_a_growing_temporary(void **state)
{
    assert_string_equal(run(*state, counted_machine), "1 3 4 5 100 6");
    assert_contains(outline(*state, counted_machine), "s: for i_2 in i_begin:4");
}

static void jumps_in_regions(void **state)
{
    assert_string_equal(run(*state, jumping_regions), "0 2 -2 -3 5 6");
}

static void maps_symbols_all_at_once(void **state)
{
    assert_string_equal(run(*state, nested_column), "1 2 3 4 72 6");
}

/* clang-format off */
#define MATRIX(more) ARRAY("x", "Array", "'2','3'", more)
#define WHOLE RANGE("0", "1") "," RANGE("0", "2")
#define THROUGH_VIEW(matrix, shape, strides, subset, element) \
    SDFG("", matrix "," ARRAY("v", "ArrayView", shape, ",'strides':[" strides "]" TRANSIENT), \
         STATE(TASKLET("o = 0") "," ACCESS("v") "," ACCESS("x"), \
               EDGE(0, "o", 1, "", "v", element, "") "," EDGE(1, "views", 2, "", "x", subset, "")), "")

static void follows_views_strides_and_offsets(void **state)
{
    assert_string_equal(run(*state, THROUGH_VIEW(MATRIX(""), "'6'", "'1'", WHOLE, AT("4"))),
                        "1 2 3 4 0 6");
    assert_string_equal(run(*state, THROUGH_VIEW(MATRIX(""), "'3','2'", "'2','1'", WHOLE,
                                                 AT("1") "," AT("1"))), "1 2 3 0 5 6");
    assert_string_equal(run(*state, THROUGH_VIEW(MATRIX(""), "'2'", "'4'", WHOLE, AT("1"))),
                        "1 2 3 4 0 6");
    assert_string_equal(run(*state, THROUGH_VIEW(MATRIX(",'strides':['1','2']"), "'6'", "'1'", WHOLE,
                                                 AT("3"))), "1 2 3 0 5 6");
    assert_string_equal(run(*state, THROUGH_VIEW(MATRIX(",'offset':['-1','0']"), "'2'", "'1'",
                                                 AT("2") "," RANGE("1", "2"), AT("1"))), "1 2 3 4 5 0");
    assert_contains(refusal(*state, THROUGH_VIEW(MATRIX(",'strides':['4','1']"), "'6'", "'1'", WHOLE,
                                                 AT("4"))), "cross the gaps between the rows of 'x'");
}

#define COPY_WITHIN(arrays, from, to, more) \
    SDFG("", arrays, STATE(ACCESS("x") "," ACCESS("x"), \
                           COPY(0, 1, "x", from, SUBSET("other_subset", to) more)), "")

static void copies_within_one_array(void **state)
{
    assert_string_equal(run(*state, COPY_WITHIN(X, RANGE("0", "3"), RANGE("1", "4"), "")),
                        "1 1 2 3 4 6");
    assert_string_equal(run(*state, COPY_WITHIN(X, RANGE("0", "3"), RANGE("1", "4"),
                                                ",'is_data_src':false")), "2 3 4 5 5 6");
    assert_string_equal(run(*state, COPY_WITHIN(MATRIX(""), RANGE("0", "1") "," AT("0"),
                                                AT("0") "," RANGE("1", "2"), "")), "1 1 4 4 5 6");
}

/* No edge keeps the write to x[0] after the later node that reads it. */
static void reads_before_it_overwrites(void **state)
{
    static const char graph[] = SDFG("", X "," ARRAY("t", "Scalar", "'1'", TRANSIENT),
        STATE(TASKLET("o = 9") "," ACCESS("x") "," ACCESS("x") "," ACCESS("t"),
              EDGE(0, "o", 1, "", "x", AT("0"), "") "," COPY(2, 3, "x", AT("0"), "")) ","
        STATE(ACCESS("t") "," ACCESS("x"), COPY(0, 1, "x", AT("5"), "")), GO(0, 1, "1", ""));
    assert_string_equal(run(*state, graph), "9 2 3 4 5 1");
}

static void reduces_from_a_bare_infinity(void **state)
{
    static const char graph[] = SDFG(
        "'constants_prop':{'c':[{'attributes':{'dtype':'float64'}},"
        "{'type':'ndarray','data':[[4.0,-2.5],[NaN,8]]}]},",
        X "," ARRAY("m", "Array", "'2'", ",'dtype':'float64'" TRANSIENT),
        STATE(ACCESS("c") ",{'type':'LibraryNode','classpath':'a.Reduce','attributes':{'axes':[1],"
              "'wcr':'lambda a, b: min(a, b)','identity':Infinity}}," ACCESS("m") "," ACCESS("x"),
              COPY(0, 1, "c", RANGE("0", "1") "," RANGE("0", "1"), "") ","
              COPY(1, 2, "m", RANGE("0", "1"), "") "," COPY(2, 3, "m", RANGE("0", "1"), "")), "");
    assert_string_equal(run(*state, graph), "-2 8 3 4 5 6");
}

/* clang-format off */
#define LOOP(first, end, blocks, edges) \
    "{'type':'LoopRegion','label':'rows','attributes':{'loop_variable':'i','init_statement':" \
    CODE("i = " first) ",'loop_condition':" CODE("i < " end) ",'update_statement':" \
    CODE("i = i + 1") "},'nodes':[" blocks "],'edges':[" edges "]}"
#define DOT(left, right) SDFG("", X "," ARRAY("t", "Array", "'1'", TRANSIENT), LOOP("0", "3", \
    STATE(ACCESS("x") ",{'type':'LibraryNode','classpath':'a.Dot','attributes':{}}," \
          ACCESS("t") "," ACCESS("x"), \
          EDGE(0, "", 1, "_x", "x", left, "") "," EDGE(0, "", 1, "_y", "x", right, "") "," \
          EDGE(1, "_result", 2, "", "t", AT("0"), "") "," COPY(2, 3, "x", AT("i"), "")), ""), "")
/* clang-format on */

static void counts_a_shrinking_slice_from_its_start(void **state)
{
    static const char aligned[] = DOT(RANGE("i + 1", "4"), RANGE("i + 1", "4"));
    static const char staggered[] = DOT(RANGE("i + 1", "4"), RANGE("i + 2", "5"));
    assert_string_equal(run(*state, aligned), "54 50 41 4 5 6");
    assert_contains(outline(*state, aligned), "x[i0] * x[i0]");
    assert_string_equal(run(*state, staggered), "68 62 50 4 5 6");
}

static void drops_a_loop_over_one_value(void **state)
{
    static const char once[] = SDFG("", X, LOOP("2", "3", SET_X("i", "o = -i"), ""), "");
    assert_string_equal(run(*state, once), "1 2 -2 4 5 6");
    assert_contains(outline(*state, once), "rows: scope");
}

static void rounds_an_end_down_only_where_that_is_the_same(void **state)
{
    static const char nested[] =
        SDFG("'symbols':{'n':'int64'},", X,
             LOOP("0", "((n - 3) // 2 - 1) // 2", SET_X("0", "o = i"), ""), "");
    static const char shifted[] = SDFG("'symbols':{'n':'int64'},", X,
                                       LOOP("0", "(n - 3) // 2 + 1", SET_X("0", "o = i"), ""), "");
    assert_null(strstr(outline(*state, nested), "quotient"));
    assert_contains(outline(*state, shifted), "0:quotient(n - 3, 2) + 1");
}

#define MAP_OVER(range, nodes, edges)                                           \
    STATE("{'type':'MapEntry','attributes':{'label':'m','params':['i']" SUBSET( \
              "range", range) "}},"                                             \
                              "{'type':'MapExit','scope_entry':'0'}," nodes,    \
          edges)
#define INNER_TASKLET(text) \
    "{'type':'Tasklet','scope_entry':'0','attributes':{'code':" CODE(text) "}}"

static void finds_a_maximum_with_a_struct(void **state)
{
    static const char graph[] = SDFG(
        "",
        X "," ARRAY("p", "Array", "'1'",
                    ",'dtype':{'type':'struct','data':[['at','int32'],"
                    "['top','float64']]}" TRANSIENT),
        STATE(TASKLET("o = pair(top=-1.0, at=-1)") "," ACCESS("p"), EDGE(0, "o", 1, "", "p", AT("0"), "")) "," MAP_OVER(
            RANGE("0", "5"), INNER_TASKLET("o = pair(at=i, top=i % 3)") "," ACCESS("p"),
            EDGE(
                2, "o", 1, "IN_p", "p",
                AT("0"),
                ",'wcr':'lambda a, b: pair(top=max(a.top, "
                "b.top), at=b.at if a.top < b.top else a.at)'") "," EDGE(1, "OUT_p", 3, "", "p",
                                                                         AT("0"),
                                                                         "")) "," STATE(ACCESS("p") "," TASKLET("o = 10 * a.at + a.top") "," ACCESS("x"),
                                                                                        EDGE(
                                                                                            0, "",
                                                                                            1, "a",
                                                                                            "p",
                                                                                            AT("0"),
                                                                                            "") "," EDGE(1,
                                                                                                         "o",
                                                                                                         2,
                                                                                                         "",
                                                                                                         "x",
                                                                                                         AT("0"),
                                                                                                         "")),
        GO(0, 1, "1", "") "," GO(1, 2, "1", ""));
    assert_string_equal(run(*state, graph), "22 2 3 4 5 6");
}

static void runs_a_racing_map_in_order(void **state)
{
    Fixture *fixture = *state;
    Graph *graph =
        read_valid(fixture, SDFG("", X,
                                 MAP_OVER(RANGE("0", "5"), INNER_TASKLET("o = i") "," ACCESS("x"),
                                          EDGE(2, "o", 1, "IN_x", "x", AT("0"),
                                               "") "," EDGE(1, "OUT_x", 3, "", "x", AT("0"), "")),
                                 ""));
    dace_order_racing_maps(graph, &fixture->diagnostics);
    assert_contains(diagnostics_render(&fixture->diagnostics),
                    "warning: the iterations of map 'm' race");
    assert_int_equal(fixture_node(graph, "m")->kind, NODE_LOOP);
}

/* clang-format off */
static void solves_one_equation_for_many_sides(void **state)
{
    static const char graph[] = SDFG(
        "'constants_prop':{'a':[{'attributes':{'dtype':'float64'}},{'data':[[2]]}],"
        "'b':[{'attributes':{'dtype':'float64'}},{'data':[[20,40,60]]}]},",
        X "," ARRAY("s", "Array", "'1','3'", ",'dtype':'float64'" TRANSIENT),
        STATE(ACCESS("a") "," ACCESS("b") ",{'type':'LibraryNode','classpath':'a.Solve'},"
              ACCESS("s") "," ACCESS("x"),
              EDGE(0, "", 2, "_ain", "a", AT("0") "," AT("0"), "") ","
              EDGE(1, "", 2, "_bin", "b", AT("0") "," RANGE("0", "2"), "") ","
              EDGE(2, "_bout", 3, "", "s", AT("0") "," RANGE("0", "2"), "") ","
              COPY(3, 4, "s", AT("0") "," RANGE("0", "2"), "")), "");
    assert_string_equal(run(*state, graph), "10 20 30 4 5 6");
}

static void reads_one_text_in_each_language(void **state)
{
    static const char graph[] = SDFG("", X,
        "{'type':'ConditionalBlock','branches':["
        "[" CODE("3 < x[1] < 2") ",{'nodes':[" SET_X("0", "o = 7") "]}],"
        "[{'string_data':'3 < x[1] < 2','language':'CPP'},{'nodes':[" SET_X("0", "o = 8") "]}]]}", "");
    assert_string_equal(run(*state, graph), "8 2 3 4 5 6");
}

static void refuses_a_copy_through_an_empty_map(void **state)
{
    static const char graph[] = SDFG("", X,
        STATE(ACCESS("x") ",{'type':'MapEntry','attributes':{'params':['i'],'range':{'ranges':["
              RANGE("0", "2") "]}}},{'type':'MapExit','scope_entry':'1'}," ACCESS("x"),
              EDGE(0, "", 1, "IN_a", "x", RANGE("0", "2"), "") ","
              EDGE(1, "OUT_a", 2, "IN_b", "x", AT("i"), SUBSET("other_subset", AT("i + 3"))) ","
              EDGE(2, "OUT_b", 3, "", "x", RANGE("3", "5"), "")), "");
    assert_contains(refusal(*state, graph), "straight to its exit");
}
/* clang-format on */

static void orders_parameters(void **state)
{
    assert_contains(
        outline(*state, SDFG("'arg_names':['x','s'],'symbols':{'unused':'int64','n':'int64'},",
                             ARRAY("__return_10", "Array", "'$n'", "") "," ARRAY(
                                 "__return_2", "Array", "'symbol($M, dtype=dace.int32)'",
                                 "") "," ARRAY("s", "Scalar", "'1'", ",'dtype':'float32'") "," X,
                             SET_X("0", "o = k"), "")),
        "g(x: i32[6], s: f32, __return_2: i32[M], __return_10: i32[n], M: size, k: i32, n: size)");
}

static void refuses_everything_at_once(void **state)
{
    const char *messages = refusal(
        *state,
        SDFG(
            "'init_code':{'frame':{'string_data':'#include <a.h>\\nstart();'}},",
            X "," ARRAY("q", "Stream", "'1'", TRANSIENT) "," ARRAY(
                "p", "Structure", "'1'", "") "," ARRAY("d", "Array", "'1'",
                                                       ",'storage':'GPU_Global'"),
            STATE(
                ACCESS(
                    "q") ",{'type':'LibraryNode','label':'f','classpath':'my.FFT','attributes':{"
                         "'debuginfo':{'filename':'model.py','start_line':12}}},"
                         "{'type':'MapEntry','attributes':{'label':'m','schedule':'FPGA_Device'}},"
                         "{'type':'Tasklet','scope_entry':'2','attributes':{'label':'t','code':" CODE(
                             "print(1)") "}}",
                ""),
            ""));
    assert_contains(messages,
                    "in graph 'g': weir cannot represent the C++ in its init_code, 'start();'");
    assert_contains(messages, "in array 'q': weir cannot represent data of the kind 'Stream'");
    assert_contains(messages, "in array 'p': weir cannot represent data of the kind 'Structure'");
    assert_contains(messages, "in array 'd': weir cannot represent the storage 'GPU_Global'");
    assert_contains(messages, "model.py:12:1: error: in library node 'f' of state 's': weir cannot "
                              "represent the library node 'my.FFT'");
    assert_contains(messages,
                    "in map 'm' of state 's': weir cannot represent the schedule 'FPGA_Device'");
    assert_contains(messages,
                    "in tasklet 't' of state 's': weir cannot represent a call of 'print'");
}

static void explains_malformed_graphs(void **state)
{
    static const char *const cases[][2] = {
        {"", "not valid JSON"},
        {"[1]", "not a DaCe graph"},
        {"\x80\x04\x95", "pickle"},
        {"{'type':'SDFG'}", "no list of blocks"},
        {SDFG("", X, EMPTY "," EMPTY, ""), "which of its blocks is the first"},
        {SDFG("", X, EMPTY, GO(0, 1, "1", "")), "does not join two of its blocks"},
        {SDFG("", X, "{'type':'BreakBlock'}", ""), "outside any loop"},
        {SDFG("", X, STATE(ACCESS("y"), ""), ""), "there is no array 'y'"},
        {SDFG("", X, STATE(ACCESS("x"), COPY(0, 0, "x", AT("0"), "")), ""), "form a cycle"},
        {SDFG("", X, SET_X("1 +", "o = 0"), ""), "cannot read '1 +'"},
        {SDFG("", X, SET_X("1/0", "o = 0"), ""), "divided by zero"},
        {SDFG("", X, SET_X("0", "o = 1.5 & 2"), ""), "'&' does not take f64"},
        {SDFG("", MATRIX(""), SET_X("0", "o = 0"), ""), "has 1 dimensions, not 2"},
        {SDFG("", ARRAY("x", "Array", "'x[0]'", ""), EMPTY, ""), "depends on its own elements"},
    };
    for (int k = 0; k < COUNT_OF(cases); k++)
        assert_contains(refusal(*state, cases[k][0]), cases[k][1]);
}
/* clang-format on */

static Text compressed(Fixture *fixture, const char *text)
{
    z_stream stream = {.next_in = (const Bytef *)text, .avail_in = (uInt)strlen(text)};
    assert_int_equal(deflateInit2(&stream, 9, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY),
                     Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in);
    char *bytes = arena_allocate(fixture->arena, stream.avail_out, 1);
    stream.next_out = (Bytef *)bytes;
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    deflateEnd(&stream);
    return (Text){.bytes = bytes, .length = stream.total_out};
}

static void reads_gzip_within_bounds(void **state)
{
    Fixture *fixture = *state;
    const char *json = quoted(fixture, nested_column);
    Text packed = compressed(fixture, arena_format(fixture->arena, "\xef\xbb\xbf%s\r\n", json));
    assert_non_null(read_bytes(fixture, packed.bytes, packed.length));
    assert_null(read_bytes(fixture, packed.bytes, packed.length - 9));
    assert_contains(diagnostics_render(&fixture->diagnostics), "cut short");
    packed = compressed(fixture, "\x80\x04");
    assert_null(read_bytes(fixture, packed.bytes, packed.length));
    assert_contains(diagnostics_render(&fixture->diagnostics), "pickle");
    packed = compressed(fixture, arena_format(fixture->arena, "%4000000s", json));
    assert_null(read_bytes(fixture, packed.bytes, packed.length));
    assert_contains(diagnostics_render(&fixture->diagnostics), "expands more than");
}

static void refuses_deep_expressions(void **state)
{
    Fixture *fixture = *state;
    static const char *const openings[] = {"(", "-", "sign(", "not "};
    for (int k = 0; k < COUNT_OF(openings); k++) {
        Text code = {.arena = fixture->arena};
        text_append(&code, "o = ");
        for (int level = 0; level < 5000; level++)
            text_append(&code, openings[k]);
        assert_contains(refusal(fixture, with_tasklet(fixture, "Python", text_string(&code), "")),
                        "nested too deeply");
    }
}

/* One string of a file is replaced by another of its strings. read_bytes checks that the result is
   a valid graph or an error. */
static void survives_swapped_strings(void **state)
{
    Fixture *fixture = *state;
    const char *const graphs[] = {counted_machine, nested_column, jumping_regions};
    Random random = {1};
    int accepted = 0;
    for (int trial = 0; trial < 1500; trial++) {
        Fixture own = {.arena = arena_create(fixture->arena)};
        StringList pieces = {0};
        for (char *rest = arena_string(own.arena, graphs[trial % COUNT_OF(graphs)]); rest;)
            vector_push(own.arena, &pieces, strsep(&rest, "'"));
        int strings = pieces.count / 2;
        const char *other = pieces.items[2 * random_between(&random, 0, strings - 1) + 1];
        pieces.items[2 * random_between(&random, 0, strings - 1) + 1] = other;
        Text text = {.arena = own.arena};
        for (int k = 0; k < pieces.count; k++)
            text_format(&text, "%s%s", k ? "\"" : "", pieces.items[k]);
        accepted += read_bytes(&own, text.bytes, text.length) != NULL;
        arena_destroy(own.arena);
    }
    assert_in_range(accepted, 100, 1400);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(computes_as_c_does),
        FIXTURE_TEST(divides_exactly_in_subscripts),
        FIXTURE_TEST(lifts_a_machine_with_a_growing_temporary),
        FIXTURE_TEST(jumps_in_regions),
        FIXTURE_TEST(maps_symbols_all_at_once),
        FIXTURE_TEST(follows_views_strides_and_offsets),
        FIXTURE_TEST(copies_within_one_array),
        FIXTURE_TEST(reads_before_it_overwrites),
        FIXTURE_TEST(reduces_from_a_bare_infinity),
        FIXTURE_TEST(counts_a_shrinking_slice_from_its_start),
        FIXTURE_TEST(drops_a_loop_over_one_value),
        FIXTURE_TEST(rounds_an_end_down_only_where_that_is_the_same),
        FIXTURE_TEST(finds_a_maximum_with_a_struct),
        FIXTURE_TEST(runs_a_racing_map_in_order),
        FIXTURE_TEST(solves_one_equation_for_many_sides),
        FIXTURE_TEST(reads_one_text_in_each_language),
        FIXTURE_TEST(refuses_a_copy_through_an_empty_map),
        FIXTURE_TEST(orders_parameters),
        FIXTURE_TEST(refuses_everything_at_once),
        FIXTURE_TEST(explains_malformed_graphs),
        FIXTURE_TEST(reads_gzip_within_bounds),
        FIXTURE_TEST(refuses_deep_expressions),
        FIXTURE_TEST(survives_swapped_strings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
