/* How each thing in a picture looks, as lists of DOT attributes. */
#ifndef VIEWER_STYLES_H
#define VIEWER_STYLES_H

/* The colours are Okabe and Ito's, which stay apart under every common colour blindness. Fills are
   translucent, so they suit a dark page too. No meaning rests on colour alone. */
#define STATE_CLUSTER "style=filled, color=\"#56B4E9\", fillcolor=\"#56B4E908\""
#define LOOP_CLUSTER "style=\"filled,rounded\", color=\"#009E73\", fillcolor=\"#009E7312\""
#define BRANCH_CLUSTER "style=\"filled,rounded\", color=\"#CC79A7\", fillcolor=\"#CC79A720\""
#define ARM_CLUSTER "style=\"dashed,rounded\", color=\"#CC79A7\""
#define SCOPE_CLUSTER "style=\"filled,rounded\", color=\"#777777\", fillcolor=\"#77777714\""
#define MACHINE_CLUSTER "style=\"dashed,rounded\", color=\"#0072B2\""
#define MAP_CLUSTER "style=filled, color=\"#E69F00\", fillcolor=\"#F0B0201A\""
#define NESTED_CLUSTER "style=\"filled,bold\", color=\"#777777\", fillcolor=white"

/* With a profile, fills show only time: vermilion, the stronger the more. */
#define HEAT_COLOUR "#D55E00"
#define UNTIMED_FILL "fillcolor=\"#7777770C\""
#define CLUSTER_HEAT 0.3
#define NODE_HEAT 0.85

#define ARRAY_NODE "shape=ellipse, style=filled, fillcolor=white"
#define TRANSIENT_NODE "shape=ellipse, style=\"filled,dashed\", fillcolor=white"
#define CONSTANT_NODE "shape=ellipse, style=filled, fillcolor=\"#77777740\""
#define TASKLET_NODE "shape=octagon, style=filled, fillcolor=white"
#define MAP_FILL "style=filled, fillcolor=\"#F0B02050\""
#define ENTRY_NODE "shape=trapezium, " MAP_FILL
#define EXIT_NODE "shape=invtrapezium, " MAP_FILL
#define LIBRARY_NODE "shape=folder, margin=\"0.1,0.06\", " MAP_FILL
#define CALL_NODE "shape=box, peripheries=2, margin=\"0.1,0.06\", style=filled, fillcolor=white"
#define FOLD_NODE "shape=box3d, margin=\"0.15,0.08\", style=filled, fillcolor=\"#77777724\""
#define JUMP_NODE "shape=box, style=\"filled,rounded,bold\", color=\"#D55E00\", fillcolor=white"
#define START_NODE "shape=point, width=0.12, color=\"#0072B2\""
#define ANCHOR_NODE "shape=point, width=0.01, height=0.01, style=invis"

#define THINNEST_EDGE 0.8
#define WIDEST_EDGE 4.0
#define DATA_EDGE "color=\"#666666\""
#define UPDATE_EDGE DATA_EDGE ", style=dashed"
#define ORDER_EDGE "style=dotted, penwidth=1.4"
#define HIDDEN_EDGE "style=invis"
#define CONTROL_EDGE "color=\"#0072B2\", fontcolor=\"#0072B2\", penwidth=1.6"
#define BACKWARD_EDGE CONTROL_EDGE ", dir=back"

#endif
