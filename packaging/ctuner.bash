# Bash completion for ctuner and ctuner-gen. Commands and options come from
# --help, so they are always those of the installed programs.

_ctuner_words() {
    local program=$1 previous=$2 current=$3
    local -a help=("$program")

    if [[ ${program##*/} == ctuner ]]; then
        if ((COMP_CWORD == 1)) || [[ $previous == help ]]; then
            "$program" --help | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p'
            echo --help --version
            return
        fi
        help+=("${COMP_WORDS[1]}")
    fi
    case $previous in
    --strategy)
        echo grid random genetic model
        ;;
    --format)
        if [[ ${COMP_WORDS[1]} == report ]]; then
            echo text markdown html json
        else
            echo header lookup csv t4 rocmlir-db rocmlir-inc
        fi
        ;;
    cache)
        echo stats verify gc export import
        ;;
    *)
        if [[ $current == -* ]]; then
            "${help[@]}" --help | grep '^ *-' | grep -oE '(^| )--?[A-Za-z][a-z-]*'
            echo --help
        fi
        ;;
    esac
}

_ctuner() {
    local words

    words=$(_ctuner_words "$1" "$3" "$2" 2>/dev/null)
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2" | sort -u)
}

complete -o default -F _ctuner ctuner ctuner-gen
