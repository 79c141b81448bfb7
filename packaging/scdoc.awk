# Turns pages of the manual (Markdown) and of --help (.txt) into scdoc, so that
# the man pages have no text of their own to go stale.
# Variables: page, such as "ctuner(1)", and summary.

function escape(text) {
    gsub(/\\/, "&&", text)
    gsub(/[*_]/, "\\\\&", text)
    return text
}

function prose(text,    link) {
    while (match(text, /\[[^][]*\]\([^)]*\)/)) {
        link = substr(text, RSTART + 1, RLENGTH - 1)
        sub(/\].*/, "", link)
        text = substr(text, 1, RSTART - 1) link substr(text, RSTART + RLENGTH)
    }
    text = escape(text)
    gsub(/`/, "*", text)
    sub(/^ +/, "", text)
    # A line that starts so would be a list, a table, a heading or a comment.
    return text ~ /^[.[|\]#;]/ ? "\\" text : text
}

function end_help() {
    if (in_help)
        print "```"
    in_help = 0
}

BEGIN {
    name = page
    sub(/\(.*/, "", name)
    print page "\n\n# NAME\n\n" name " - " summary
}

FNR == 1 {
    end_help()
    if (FILENAME ~ /\.txt$/) {
        title = FILENAME
        gsub(/.*\/|\.txt$/, "", title)
        print "\n# " (name == "ctuner" ? "CTUNER " toupper(title) : "USAGE")
        print "\n```"
        in_help = 1
    } else {
        print "\n# " (NR == 1 ? "DESCRIPTION" : toupper(substr($0, 3)))
        next
    }
}

/^```/ && !in_help { in_code = !in_code; print "```"; next }
in_code || in_help { gsub(/\\/, "&&"); print; next }
/^##+ / { sub(/^#+ /, ""); gsub(/`/, ""); print "# " toupper($0); next }
/^\| ---/ { in_table = 1; next }
/^\|/ {
    if (!in_table)
        next
    gsub(/\\\|/, "\001")
    cells = split($0, cell, / *\| */)
    for (i = 2; i < cells; i++) {
        gsub(/\001/, "|", cell[i])
        print (i > 2 ? "\t" : "") prose(cell[i])
    }
    print ""
    next
}
{ in_table = 0 }
/^- / { print "- " prose(substr($0, 3)); next }
/^  / { print "  " prose($0); next }
{ print prose($0) }

END {
    end_help()
    print "\n# SEE ALSO\n\n*ctuner*(1), *ctuner-gen*(1), *ctuner.json*(5), *ninja*(1)"
}
