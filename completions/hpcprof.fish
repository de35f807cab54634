# fish completion for hpcprof. The program itself lists the candidates.
function __hpcprof_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    for reply in (hpcprof complete -- $words[2..-1] "$typed" 2>/dev/null)
        switch $reply
            case :none
            case :files
                __fish_complete_path "$typed"
            case ':command *'
                set -l first (math (string split ' ' $reply)[2] + 1)
                complete -C (string join ' ' -- (string escape -- $words[$first..]) "$typed")
            case '*'
                printf '%s\n' $reply
        end
    end
end

complete -c hpcprof -f -a '(__hpcprof_complete)'
