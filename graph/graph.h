/* The stateful dataflow multigraph.

   A graph's body is a region: a chain of blocks, or blocks joined by transitions. A state is a
   block that holds compute nodes in an order in which they may run. Its access nodes and memlets
   follow from that order (graph/wire.h), so they are never stored and never out of date.

   Most code need not care where one state ends and the next begins. It sees a chain as a list of
   *statements*: the compute nodes of its states, and its other blocks. */
#ifndef GRAPH_GRAPH_H
#define GRAPH_GRAPH_H

#include "graph/expr.h"

/* How deep regions and nested graphs may lie in each other, and how many nodes, and operators
   and operands, a graph may have once every nested graph is counted at each of its uses. */
#define NESTING_LIMIT 100
#define NODE_LIMIT 1000000
#define OPERATION_LIMIT 10000000

typedef struct Graph Graph;
typedef struct Linkage Linkage;
typedef struct Node Node;

/* `if guard: target update= value`, evaluated in the order guard, value, target. */
typedef struct {
    const Expr *guard;  /* bool, or NULL */
    const Expr *target; /* an EXPR_ELEMENT of the value's type; NULL drops a callback's result */
    Operator update;    /* OP_NONE to store */
    const Expr *value;
    Location location;
} Assignment;

typedef VECTOR(Assignment) AssignmentList;

/* After `from` has run, the first of its transitions whose condition holds is taken; if there is
   none, the region ends. */
typedef struct {
    Node *from, *to;
    const Expr *condition;      /* NULL always holds */
    AssignmentList assignments; /* in order, after the test; none defines a local */
    Location location;
} Transition;

struct Region {
    Node *owner; /* NULL for the body of a graph */
    Node *first, *last;
    VariableList transients;
    /* A machine starts at its first block and follows its transitions. Otherwise it is a chain. */
    bool is_machine;
    VECTOR(Transition) transitions;
};

typedef enum {
    /* Blocks. */
    NODE_STATE,
    NODE_LOOP,   /* over one range in order, or, with no range, while `condition` holds */
    NODE_BRANCH, /* `body` if `condition` holds, else `otherwise` */
    NODE_SCOPE,  /* binds symbols, then runs `body` once; a break may leave it */
    NODE_JUMP,   /* never crosses the edge of a map */
    /* Compute nodes. */
    NODE_TASKLET,
    /* Runs `body` for every point of its ranges, in any order or at once. A later range may use an
       earlier iterator. Iterations may meet only in updates with one operator, and make no
       callbacks. Each has its own copy of the transients declared inside. */
    NODE_MAP,
    /* A recognized operation. It computes what a nest of loops over its ranges would, around a
       body of one tasklet with one update. */
    NODE_LIBRARY,
    NODE_NESTED,
} NodeKind;

typedef enum { JUMP_BREAK, JUMP_CONTINUE, JUMP_RETURN } JumpKind;
typedef enum { LIBRARY_REDUCE, LIBRARY_CONTRACT } LibraryKind;
typedef enum { THREADS_AUTOMATIC, THREADS_PARALLEL, THREADS_SERIAL } Threading;
typedef enum { SHARING_AUTOMATIC, SHARING_STATIC, SHARING_DYNAMIC } Sharing;

/* How a map should run. It never changes what the map means; zero leaves a choice open. */
typedef struct {
    Threading threading;
    Sharing sharing;
    int collapse; /* how many leading ranges the threads share */
    int chunk;
    int thread_count;
    bool is_vector; /* its last range runs in vector lanes */
    int vector_width;
    bool is_aligned; /* its vectors start where their first store is aligned */
} Schedule;

/* A view of an array: element [axes...] of the view is `element`. It can express an offset, a
   step, dropped dimensions, a transposition and a reshape. Data that `element` reads in its
   subscripts is read once, when the view is made, and so may not depend on the axes. */
typedef struct {
    VariableList axes;
    const Expr *element;
} Window;

/* What a parameter of a nested graph is bound to; the parameter's kind says which field. */
typedef struct {
    const Index *index; /* VARIABLE_SYMBOL */
    const Expr *value;  /* VARIABLE_VALUE */
    Window window;      /* VARIABLE_ARGUMENT; windows may overlap */
} Argument;

typedef struct {
    Variable *symbol;
    const Index *value; /* may read data, and use earlier bindings */
} Binding;

/* A field that the node's kind does not use is zero. */
struct Node {
    NodeKind kind;
    const char *label; /* unique in its graph; only a state or a jump may have none */
    Location location;

    /* Changed only through graph/edit.h. */
    Node *previous, *next;
    Region *region;     /* that holds a block */
    Node *state;        /* that holds a compute node */
    Node *first, *last; /* the compute nodes of a state */

    RangeList ranges;           /* loop, map, library */
    const Expr *condition;      /* loop, branch */
    Region *body;               /* loop, branch, scope, map, library */
    Region *otherwise;          /* branch; may be empty, never NULL */
    VECTOR(Binding) bindings;   /* scope */
    AssignmentList assignments; /* tasklet */
    Schedule schedule;          /* map */
    /* The iterations of this map meet in no element from outside it, not even in updates. So these
       need no protection from each other, and keep their order within an iteration. */
    bool is_disjoint;

    JumpKind jump;
    Node *target; /* the enclosing loop, or scope for a break; NULL for a return */

    LibraryKind library;
    bool is_unordered; /* a library node's updates may be reordered, as a map's may */

    const Graph *callee; /* never changes, so nodes and clones share it */
    Argument *arguments; /* one for each parameter of the callee */
};

typedef VECTOR(Node *) NodeList;

struct Graph {
    Arena *arena; /* owns everything in the graph */
    const char *name;
    Location location;
    VariableList parameters;
    VariableList constants;
    FunctionList functions;
    Region *body;
    bool may_reassociate;   /* the user allowed steps that change floating-point rounding */
    bool flushes_denormals; /* as the entry graph, it may take any denormal number for zero */
    Linkage *linkage; /* of an entry graph that was read from C (graph/linkage.h), else NULL */
    int64_t created;  /* how many nodes were ever made for it */
    Table labels;     /* private to graph/label.c */
};

/* ---- Building (graph/build.c). A new node is in no region until graph/edit.h puts it there.
   Its label is `label`, with a number added if that is taken; NULL gives it none. */

Graph *graph_create(Arena *arena, const char *name);

/* Has the empty regions that its kind needs, and nothing else. */
Node *node_create(Graph *graph, NodeKind kind, const char *label, Location location);
Node *tasklet_create(Graph *graph, const char *label, Assignment assignment);
Node *loop_create(Graph *graph, const char *label, Location location, Range range);
Node *map_create(Graph *graph, const char *label, Location location, const Range *ranges,
                 int count);
Node *branch_create(Graph *graph, const char *label, Location location, const Expr *condition);
Node *jump_create(Graph *graph, JumpKind jump, Node *target, Location location);

Variable *transient_create(Graph *graph, Region *region, const char *name, Type type, int rank,
                           const Index *const *shape);

/* Declares a transient in `region`, moving it from where it was. NULL only removes it. */
void transient_move(Graph *graph, Variable *transient, Region *region);

/* Adds `function` to the graph's, or returns the one that it already has with that signature. */
Function *graph_declare_function(Graph *graph, Function *function);

/* "state", "map", "nested graph", ... */
const char *node_kind_name(NodeKind kind);

/* "map 'mix'", or "state" for a node with no label. */
const char *node_describe(Arena *arena, const Node *node);

/* ---- Labels (graph/label.c): identifiers joined by dots. */

bool label_is_valid(const char *label);

/* Gives the node `label`, or `label_2`, `label_3`, ... if another node has that. */
void node_set_label(Graph *graph, Node *node, const char *label);

/* Makes a clone number its labels from where the original would, so a script means the same. */
void graph_inherit_numbering(Graph *clone, const Graph *original);

/* The node that holds a label, or NULL. */
Node *graph_find(const Graph *graph, const char *label);

/* ---- Walking (graph/walk.c). Nothing here enters a nested graph. */

bool node_is_block(const Node *node);

/* The region that a block, or the state of a compute node, is in; NULL if detached. */
Region *node_region(const Node *node);

/* The owner of that region. */
Node *node_parent(const Node *node);

/* Whether `inner` is `outer` or lies inside it. */
bool node_contains(const Node *outer, const Node *inner);
bool region_contains(const Region *region, const Node *node);

/* Statements of one region. In a machine their order says nothing about when they run. */
Node *region_first_statement(const Region *region);
Node *region_last_statement(const Region *region);
Node *statement_next(const Node *statement);
Node *statement_previous(const Node *statement);
#define for_each_statement(statement, region)                         \
    for (Node *statement = region_first_statement(region); statement; \
         statement = statement_next(statement))

/* The statement of a chain that has exactly one, or NULL. */
Node *region_only_statement(const Region *region);

/* The statement of `region` that contains `node`, or NULL. */
Node *region_statement_around(const Region *region, const Node *node);

/* Whether `first` comes before `second`, two statements of one region. Costs their distance. */
bool statement_precedes(const Node *first, const Node *second);

/* Every node at every depth of a region, states too, each before those inside it. The tree must
   keep its shape meanwhile; to edit it, take a list first. `region` may be NULL. */
Node *region_walk_next(const Region *region, const Node *node);
#define for_each_node(node, region) \
    for (Node *node = region_walk_next(region, NULL); node; node = region_walk_next(region, node))
NodeList region_nodes(Arena *arena, const Region *region);

/* `root`, then every node inside it. */
NodeList node_subtree(Arena *arena, const Node *root);

/* The nodes around `node`, outermost first. */
NodeList node_ancestors(Arena *arena, const Node *node);

/* A jump in `node` that leaves it, or NULL; and a jump in it whose target it is, or NULL. */
Node *node_escaping_jump(const Node *node);
Node *node_own_jump(const Node *node);

/* `graph` and the graphs nested in it at any depth, each once, callees before their callers. */
typedef VECTOR(const Graph *) GraphList;
GraphList graph_family(Arena *arena, const Graph *graph);

/* Counts at every depth, with a nested graph counted at each use. They saturate. */
typedef struct {
    int64_t states, loops, branches, maps, tasklets, library, nested;
    int64_t transients; /* arrays, not scalars */
    int64_t nodes;
    int depth; /* of regions; the body of a graph is one */
} Census;
Census graph_census(Arena *arena, const Graph *graph);

#endif
