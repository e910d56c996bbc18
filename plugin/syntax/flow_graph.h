/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SYNTAX_FLOW_GRAPH_H
#define PTCOV_SYNTAX_FLOW_GRAPH_H

/*
 * The flow of control through one function of the source. The edges carry the counts: each
 * statement and each operand of a condition is an edge, and so is each outcome. Node 0 is the world
 * outside, which calls come from and return to, so as much flows out of every node as flows in.
 */

#include "coverage/coverage.h"
#include "syntax/macro_table.h"

#define NO_EDGE UINT32_MAX
#define NO_CONDITION UINT32_MAX
#define NODE_OUTSIDE 0
#define EDGE_ENTRY 0

enum flow_edge_flag {
	EDGE_HAS_CODE = 1 << 0, /* it assigns, calls or tests, so it needs instructions */
	EDGE_HAS_CALL = 1 << 1,
	EDGE_IS_CALL = 1 << 2,	      /* its whole statement is a name with arguments */
	EDGE_CATCHES = 1 << 3,	      /* it leads from outside into a handler */
	EDGE_HAS_EXPRESSION = 1 << 4, /* which need not have instructions */
};

struct flow_edge {
	uint32_t from, to;
	uint32_t finish; /* the edge on which its statement ends, after the conditions inside it */
	uint8_t flags;	 /* enum flow_edge_flag */
};

/* Edges from @first up to @end. */
struct edge_range {
	uint32_t first, end;
};

/* How one value may lie to another. */
enum ordering {
	IS_BELOW = 1 << 0,
	IS_EQUAL = 1 << 1,
	IS_ABOVE = 1 << 2,
	IS_UNEQUAL = IS_BELOW | IS_ABOVE,
	IS_ANY = IS_UNEQUAL | IS_EQUAL,
};

static inline bool ordering_is_inequality(uint8_t ordering)
{
	return ordering != IS_EQUAL && ordering != IS_UNEQUAL;
}

/* What a condition compares. One without a comparison's sign compares its value with 0. */
struct comparison {
	int64_t constant;
	uint32_t subject; /* a hash of the tokens that are compared with the constant */
	/* The enum ordering for which it is true; 0 if that is not known, and for "default". */
	uint8_t true_if;
	bool has_constant; /* its value is known */
	bool has_sign;
};

/* An operand of && or ||, the test of an if, a loop or ?:, or a case. They are in running order. */
struct flow_condition {
	struct source_span span;
	uint32_t operand; /* the edge that evaluates it */
	uint32_t test;	  /* the edge that the outcomes divide */
	/* A case has no false edge: its false outcome is the rest of its switch. */
	uint32_t true_edge, false_edge;
	uint32_t decision;  /* the first condition of its tree of && and ||, or of its switch */
	uint32_t statement; /* the first condition of its statement, or of its use of a macro */
	uint32_t ordinal;   /* among those that begin at one position, as in a macro */
	uint32_t listed;    /* see builder_list_condition() */
	struct comparison comparison;
	/*
	 * For either outcome, true and then false, the condition that is tested next if it compares
	 * the same subject with a constant, or NO_CONDITION. For a case the second is the next
	 * case.
	 */
	uint32_t next[2];
	uint32_t ways_in; /* how many outcomes and statements lead straight to it */
	uint32_t arm,
		arm_end; /* the edges of a case's statements, and of those it falls through to */
	struct edge_range loop; /* one turn of the loop whose first condition it is; or empty */
	bool is_constant;	/* it looks like one, though its value is not known */
	bool is_in_macro;	/* it is only a part of a macro's use */
	bool is_assertion;	/* NDEBUG may have turned it off */
	bool steers_loop;
	bool has_hidden_test; /* as of whether a pointer to a member is to a virtual one */
	bool picks_value;     /* it is in the test of a ?:, or in an && or || that is a value */
	bool ends_value;      /* it is the last operand of a decision whose result is a value */
	bool ends_loop_test;  /* it is the last of several conditions in the test of a loop */
	/* For a hint around && or ||, which clang counts as a whole too, how many conditions it
	 * holds. */
	uint32_t operand_count;
	/* If it is a ?:, how many of its arms are true or false by themselves. */
	uint8_t literal_arms;
};

struct flow_region {
	struct source_span span;
	uint32_t edge;
	bool is_body;
};

/* As in llvm-cov, a line's count is the largest of those of its edges. */
struct flow_line {
	uint32_t line;
	uint32_t edge;
};

/* What the position of an instruction shows, if it lies in a token. */
enum token_role {
	ROLE_NONE,	 /* braces and the like, where compilers put their own code */
	ROLE_CODE,	 /* the instruction runs when the token's edge does */
	ROLE_KEYWORD,	 /* the statement begins here, but its instructions may run more often */
	ROLE_OPERATOR,	 /* it lies between conditions, and a jump here belongs to one of them */
	ROLE_MACRO,	 /* all of a macro's code is here, and not all of that need run */
	ROLE_MACRO_LOOP, /* likewise, and some may run many times */
};

/* The tokens from one position up to the next struct token_run. */
struct token_run {
	uint32_t line, column;
	uint32_t edge;
	/* The conditions on either side of an operator. Inside a condition, both are that one. */
	uint32_t before, after;
	uint32_t statement; /* as in struct flow_condition */
	uint8_t role;	    /* enum token_role */
	bool is_macro;
};

struct flow_graph {
	uint32_t node_count;
	GArray *edges; /* struct flow_edge; only a jump back leads to the start of an earlier one */
	GArray *conditions;    /* struct flow_condition */
	GArray *regions;       /* struct flow_region, by position */
	GArray *lines;	       /* struct flow_line, by line */
	GArray *runs;	       /* struct token_run, by position */
	GArray *optional_arms; /* struct edge_range: those of "if constexpr" */
	bool is_coroutine;
};

/* Holds tree-sitter's state. Each thread needs its own. */
struct flow_parser;

struct flow_parser *flow_parser_new(void);
void flow_parser_free(struct flow_parser *parser);
DEFINE_AUTO(flow_parser, flow_parser_free)

/* The graph of the function @index, or NULL if it cannot be parsed. @macros is the file's table. */
struct flow_graph *flow_graph_parse(struct flow_parser *parser, const struct syntax_file *file,
				    uint32_t index, const struct macro_table *macros);
void flow_graph_free(struct flow_graph *graph);

static inline struct flow_edge *flow_edge(const struct flow_graph *graph, uint32_t index)
{
	return &g_array_index(graph->edges, struct flow_edge, index);
}

static inline struct flow_condition *flow_condition(const struct flow_graph *graph, uint32_t index)
{
	return &g_array_index(graph->conditions, struct flow_condition, index);
}

static inline bool condition_is_case(const struct flow_condition *condition)
{
	return condition->false_edge == NO_EDGE;
}

static inline bool comparison_holds(const struct comparison *comparison, int64_t value)
{
	return comparison->true_if & (value < comparison->constant   ? IS_BELOW
				      : value > comparison->constant ? IS_ABOVE
								     : IS_EQUAL);
}

/* A subject may be unsigned, unless the comparison would then be pointless. */
static inline bool comparison_may_be_below(const struct comparison *comparison)
{
	return comparison->constant || comparison->true_if == IS_BELOW ||
	       comparison->true_if == (IS_EQUAL | IS_ABOVE);
}

/* The run at a position, or NULL outside the function. Column 0 needs a line with one edge. */
const struct token_run *flow_graph_run_at(const struct flow_graph *graph, uint32_t line,
					  uint32_t column);

#endif /* PTCOV_SYNTAX_FLOW_GRAPH_H */
