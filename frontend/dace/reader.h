/* What the parts of the DaCe reader share.

   Nested graphs are read in place, and views resolve to the arrays that own their memory. A symbol
   that is assigned becomes a scalar, until finish.c finds the loops that it counts.

   A function that meets something wrong reports it and returns a placeholder, so that one run finds
   every refusal. Only the first of each node is reported. */
#ifndef FRONTEND_DACE_READER_H
#define FRONTEND_DACE_READER_H

#include "frontend/dace/code.h"
#include "frontend/dace/document.h"
#include "frontend/dace/place.h"

typedef struct State State;

/* An entry of `_arrays`, or a constant array. */
typedef struct {
    const char *name;
    const json_t *descriptor;
    Place place; /* of a view, its latest binding */
    bool is_bound, is_opening, is_refused;
    /* Of a transient: the innermost region around its uses, and the only state that has any. */
    bool is_owner, starts_zero, is_shared;
    Region *home;
    const State *state;
} Container;

/* A name that hides those of the graph: a map's parameter, a connector or a tasklet's local. */
typedef struct Name {
    const char *text;
    const Expr *value;      /* or NULL for a place */
    const Place *place;     /* its subscripts leave out axes of extent 1, or count elements */
    const char *resolution; /* the lambda that combines a written value with the old one */
    bool is_assignable;
    const struct Name *outer;
} Name;

/* One use of a graph. */
typedef struct Instance {
    const json_t *sdfg;
    struct Instance *parent;
    const Name *parent_names;
    Node *scope; /* around all of it */
    Table containers;
    Table symbols;  /* name -> Expr */
    Table assigned; /* the names of the symbols that it assigns */
} Instance;

/* A transient whose shape reads data. It must be declared in `home`, or further in. */
typedef struct {
    Variable *array;
    Region *home;
    bool starts_zero;
} SizedTransient;

typedef struct {
    const char *name;
    Variable *array;
} Field;

typedef VECTOR(Field) Record;

/* Where the reader is. A function that changes this puts it back. */
typedef struct {
    Instance *instance;
    const State *state;
    Region *region; /* that new nodes are appended to */
    const Name *names;
    Language language;
    Node *loop, *iteration; /* what a break and a continue leave */
    const char *label;      /* for new nodes */
    const char *subject;    /* "tasklet 'x' of state 'y'" */
    Location location;
    bool has_failed;
    int depth;
} Position;

typedef struct {
    Arena *arena, *scratch;
    Graph *graph;
    Diagnostics *diagnostics;
    const char *file;
    const json_t *document;
    /* Since DaCe 2.0.0b1, `//` and `Mod` round down, and a nested graph sees whole arrays. */
    bool is_recent;
    Position at;
    bool has_failed;
    bool has_powers; /* in an index, with an exponent that is not a small constant */
    Table messages, files, parsed;
    Table free_symbols;    /* name -> Variable */
    Table declared;        /* the parameters that have their position */
    VariableList mutables; /* the scalars of assigned symbols, those of nested graphs too */
    Table own_mutables;    /* those of the outermost graph: Variable -> name */
    NodeList wrappers;     /* scopes that only hold a block together while it is read */
    Table ordered;         /* maps that must become loops */
    Table records;         /* the array of a first field -> Record */
    VECTOR(SizedTransient) sized;
} Reader;

/* ---- Messages, labels and nodes (reader.c) */

void dace_fail(Reader *reader, const char *format, ...) PRINTF_LIKE(2, 3);

/* "weir cannot represent ..." */
void dace_refuse(Reader *reader, const char *format, ...) PRINTF_LIKE(2, 3);

/* Makes a node, block or descriptor the subject of messages and the source of labels. Returns the
   position to go back to. */
Position dace_enter(Reader *reader, const json_t *object, const char *kind, const char *name);

/* Goes one level deeper, unless that is too deep. */
bool dace_descend(Reader *reader);

/* An identifier like `text`, without the underscores around DaCe's own names. */
const char *dace_identifier(Reader *reader, const char *text);

/* These append to the current region. A label is the current one, and `.suffix` unless NULL. */
Node *dace_add(Reader *reader, NodeKind kind, const char *suffix);
Node *dace_add_wrapper(Reader *reader);
void dace_assign(Reader *reader, const Expr *target, Operator update, const Expr *value);
const Expr *dace_temporary(Reader *reader, const char *name, Type type);
void dace_bind(Reader *reader, Name name);

/* Refuses C++ that is to be pasted into the output, unless it only includes headers. */
void dace_refuse_pasted_code(Reader *reader, const json_t *code, const char *attribute);

/* ---- Names (symbols.c, containers.c, subsets.c) */

/* A missing type is int32. */
Type dace_type(Reader *reader, const json_t *dtype);
const Name *dace_find_name(const Reader *reader, const char *text);

/* The value of a constant or a symbol. One that nothing defines is a parameter. */
const Expr *dace_symbol(Reader *reader, const char *name);

/* Whether the graph declares, assigns or is given that symbol or constant. */
bool dace_has_symbol(const Reader *reader, const char *name);
Variable *dace_free_symbol(Reader *reader, const char *name);

/* The scalar of an assigned symbol, made with the type `inferred` if it has none. */
const Expr *dace_mutable_symbol(Reader *reader, const char *name, Type inferred);
void dace_read_constants(Reader *reader);

/* NULL if the graph has none of that name. */
Container *dace_container(Reader *reader, const char *name);
bool dace_is_view(const Container *container);

/* Notes a use in the current region. A transient is made at its first. */
const Place *dace_use(Reader *reader, Container *container);
void dace_bind_view(Reader *reader, Container *container, const Place *subset);
Variable *dace_bind_parameter(Reader *reader, Container *container, bool is_written);
void dace_declare_transients(Reader *reader);

/* Declares a transient in `home`; or, if its shape reads data, leaves that to sized.c. */
void dace_declare(Reader *reader, Variable *array, Region *home, bool starts_zero);

/* NULL takes all of the place. */
Place dace_subset(Reader *reader, const Place *place, const json_t *subset);
Range dace_range(Reader *reader, const json_t *range);

/* ---- Expressions (symbolic.c, value.c, arithmetic.c, functions.c) */

const Syntax *dace_parse(Reader *reader, const json_t *text);

/* With SymPy's arithmetic, in which `/` is exact. */
const Index *dace_index(Reader *reader, const Syntax *syntax);
const Index *dace_index_of(Reader *reader, const json_t *text);

/* With C's arithmetic. */
const Expr *dace_value(Reader *reader, const Syntax *syntax);
const Expr *dace_value_of(Reader *reader, const json_t *text);
const Expr *dace_operate(Reader *reader, Operator op, const Expr *left, const Expr *right);
const Expr *dace_select(Reader *reader, const Expr *test, const Expr *chosen, const Expr *other);
const Expr *dace_convert(Reader *reader, Type type, const Expr *value);
const Expr *dace_call(Reader *reader, const Syntax *call);
Type dace_common_type(Type left, Type right);

/* ---- Writing (statement.c, copy.c) */

void dace_run(Reader *reader, CodeList statements);
CodeList dace_parse_code(Reader *reader, const char *text);

/* NULL after an error. */
const Syntax *dace_parse_lambda(Reader *reader, const char *text);

/* The operator of an update that does what the lambda does, or OP_NONE. */
Operator dace_resolution_operator(Reader *reader, const char *resolution, Type type);

/* `resolution` may be NULL. */
void dace_store(Reader *reader, const Expr *target, const char *resolution, const Expr *value);

/* Enters a new map or library node over the extents other than 1, if there are any, and gives a
   subscript for each extent. Returns the node or NULL. */
Node *dace_open_nest(Reader *reader, NodeKind kind, const char *suffix, int count,
                     const Index *const *extents, const Index **subscripts);
Node *dace_open_map(Reader *reader, const char *suffix, const Place *place,
                    const Index **subscripts);
void dace_fill(Reader *reader, const Place *place, const Expr *value);
void dace_copy(Reader *reader, const Place *from, const Place *to, const char *resolution);

/* A new transient with the place's extents. */
Place dace_spare_like(Reader *reader, const Place *place, const char *name);

/* Has the maps around the current region become loops in the end (races.c). */
void dace_order_maps(Reader *reader);
void dace_turn_into_loops(Graph *graph, Node *map);

/* ---- Structs (records.c) */

/* NULL if the place holds none, or is NULL. */
const Record *dace_record_of(const Reader *reader, const Place *place);

/* Like `dace_type`; and if `dtype` is a struct, makes `first` the array of its first field. */
Type dace_first_field_type(Reader *reader, const json_t *dtype);
void dace_make_fields(Reader *reader, Variable *first, const json_t *dtype);

/* Binds `name.field` for each field, if the place holds a struct. */
void dace_bind_fields(Reader *reader, const char *name, const Place *place);
void dace_store_record(Reader *reader, const Name *output, const Syntax *value);

/* ---- Dataflow (state.c, tasklet.c, nested.c, library.c, products.c, solvers.c) */

/* An edge with data, at a node that computes. */
typedef struct {
    const char *name;
    Place place;
    const Place *whole; /* that it is a subset of */
    const char *resolution;
    bool is_output, is_dynamic, is_taken;
} Connector;

typedef VECTOR(Connector) ConnectorList;

void dace_read_state(Reader *reader, const json_t *json);
void dace_read_tasklet(Reader *reader, const json_t *node, ConnectorList connectors);
void dace_read_nested(Reader *reader, const json_t *node, ConnectorList connectors);
void dace_read_library(Reader *reader, const json_t *node, ConnectorList connectors);

/* Calls of CBLAS (blas.c): false or NULL for any other call. */
bool dace_call_blas(Reader *reader, const Syntax *syntax);
const Expr *dace_blas_value(Reader *reader, const Syntax *syntax);

/* ---- Control flow (control.c) and the whole graph (nested.c, signature.c, finish.c, sized.c) */

void dace_find_assigned(Reader *reader, const json_t *region);
void dace_read_region(Reader *reader, const json_t *region);

/* Adds a break out of a loop or a scope; it is an error if that is NULL. */
void dace_leave(Reader *reader, Node *target);

/* Enters a graph, whose arguments the caller then binds; and reads its body. */
void dace_open_instance(Reader *reader, const json_t *sdfg);
void dace_read_instance(Reader *reader);

void dace_declare_arguments(Reader *reader);
void dace_start_mutables(Reader *reader);
void dace_declare_free_symbols(Reader *reader);
void dace_finish(Reader *reader);
void dace_place_sized(Reader *reader);

/* ---- Indices that would hinder the optimizer (ranges.c, powers.c) */

/* DaCe saves an index beside slices, as in `A[i, :] += x`, as a range of one value. A loop
   over one value becomes a scope. */
void dace_drop_unit_ranges(Reader *reader);

/* `range(n // 2)` truncates, while the shapes beside it round down. Makes a range round down too
   where that gives it the same values. */
void dace_floor_ends(Reader *reader);

/* A library node over `A[i:]` counts from i, not from 0, so that its operands do not seem to move
   with i and the loops around it can become one triangular product. */
void dace_anchor_slices(Reader *reader);

/* Binds each power in an index to a symbol, at the top of the outermost loop that settles it. */
void dace_name_powers(Reader *reader);

#endif
