# SPDX-License-Identifier: GPL-2.0-only
# Turns the comments and declarations of ptcov.h into libptcov(3).

function escaped(text) {
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	return text
}

function prose(text) {
	text = escaped(text)
	sub(/^[ \t]+/, "", text)
	gsub(/@[a-z_]+/, "\\fI&\\fR", text)
	gsub(/@/, "", text)
	return "\\&" text
}

BEGIN {
	print ".TH LIBPTCOV 3 \"\" \"ptcov-perf " version "\"\n.ad l\n.SH NAME"
	print "libptcov \\- execution counts and source coverage from Intel PT traces"
	print ".SH SYNOPSIS\n.B #include <ptcov.h>\n.PP"
	print "Build with \\fBpkg\\-config \\-\\-cflags \\-\\-libs libptcov\\fR.\n.SH DESCRIPTION"
}

/^\/\*\*$/ { state = "title"; next }

state == "title" {
	state = "comment"
	is_overview = $2 == "DOC:"
	if (is_overview)
		next
	dash = index($0, " - ")
	print ".SS " substr($0, 4, dash - 4) "\n" prose(substr($0, dash + 3))
	next
}

state == "comment" {
	if ($0 == " */") {
		state = is_overview ? "" : "declaration"
		print is_overview ? ".SH INTERFACE" : ".PP\n.EX"
	} else if ($0 == " *") {
		if (!is_overview || paragraphs++)
			print ".PP"
	} else {
		print ($2 ~ /^@[a-z_]+:$/ ? ".br\n" : "") prose(substr($0, 4))
	}
	next
}

state == "declaration" {
	if ($0 == "") {
		state = ""
		print ".EE"
		next
	}
	sub(/^[ \t]+/, "    ")
	gsub(/[ \t]+\/\*/, " /*")
	print escaped($0)
}

END { print ".SH SEE ALSO\n.BR ptcov\\-perf (1)" }
