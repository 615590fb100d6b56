/* What the reader and the writer of saved graphs agree on. */
#ifndef SERIALIZE_FORMAT_H
#define SERIALIZE_FORMAT_H

#include "base/file.h"
#include "graph/graph.h"

#define FORMAT_VERSION 1

/* The words for the values of an enumeration, in its order; then NULL. */
extern const char *const format_roles[], *const format_forms[];
extern const char *const format_storages[], *const format_threadings[], *const format_sharings[];
extern const char *const format_jumps[], *const format_libraries[];

/* The position of `word` among them, or -1. */
int format_find_word(const char *const *words, const char *word);

/* The name of the element that holds a node or declares a variable. */
const char *format_node_element(const Node *node);
const char *format_variable_element(const Variable *variable);

/* Where a break or a continue goes unless it says otherwise: the nearest loop around it, or NULL.
 */
Node *format_default_target(const Node *jump);

/* Whether a location lies in a saved graph. Such a location is not saved again: whatever has no
   other gets its place in the new file when that is read. */
bool format_is_own_location(Location location);

#endif
