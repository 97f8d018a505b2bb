#!/usr/bin/env escript
%%! +S 1:1 +hms 4000
%% The workloads of src/work, on one scheduler and with heaps large enough to collect seldom.
%% Each line of input is a round's size; the answer is its count.
-module(workloads).
-mode(compile).
-export([main/1, init/1, handle_cast/2, handle_call/3]).

main(Workload) ->
    Job = job(Workload),
    io:format("ready~n"),
    serve(Job).

serve(Job) ->
    case io:fread("", "~d") of
        {ok, [Size]} -> io:format("~b~n", [Job(Size)]), serve(Job);
        eof -> ok
    end.

job(["ring", Length, Style]) ->
    Main = self(),
    First = spawn_link(fun() -> receive {next, Next} -> relay(Next, Main) end end),
    Link = fun(_, Next) -> spawn_link(fun() -> relay(Next, Main) end) end,
    First ! {next, lists:foldl(Link, First, lists:seq(2, list_to_integer(Length)))},
    fun(Size) -> First ! token(Style, Size), receive {done, Hops} -> Hops end end;
job(["fan", Width]) ->
    Hub = self(),
    Workers = [spawn_link(fun() -> work(Hub) end) || _ <- lists:seq(1, list_to_integer(Width))],
    fun(Size) -> scatter(Workers, Size, 0) end;
job(["backlog"]) ->
    %% These options make the server about twice as fast as its defaults.
    Options = [{spawn_opt, [{min_heap_size, 100000}, {priority, high}]}],
    {ok, Counter} = gen_server:start_link(?MODULE, 0, Options),
    fun(Size) -> cast(Counter, Size), gen_server:call(Counter, take, infinity) end.

%% Processes share no tally, so the token counts its own hops.
token("plain", Left) -> {Left, 0};
token("object", Left) -> parcel(Left, 0).

parcel(Left, Hops) ->
    #{left => Left, hops => Hops, kind => hop, route => #{from => previous, to => next}}.

relay(Next, Main) ->
    receive
        {1, Hops} -> Main ! {done, Hops + 1};
        {Left, Hops} -> Next ! {Left - 1, Hops + 1};
        #{left := 1, hops := Hops} -> Main ! {done, Hops + 1};
        #{left := Left, hops := Hops} -> Next ! parcel(Left - 1, Hops + 1)
    end,
    relay(Next, Main).

work(Hub) ->
    receive N -> Hub ! N + 1 end,
    work(Hub).

scatter(_, Size, Sum) when Sum >= Size -> Sum;
scatter(Workers, Size, Sum) ->
    [Worker ! 1 || Worker <- Workers],
    scatter(Workers, Size, gather(Workers, Sum)).

gather([], Sum) -> Sum;
gather([_ | Rest], Sum) -> receive Answer -> gather(Rest, Sum + Answer) end.

cast(_, 0) -> ok;
cast(Counter, Left) -> gen_server:cast(Counter, {add, 1}), cast(Counter, Left - 1).

init(Count) -> {ok, Count}.
handle_cast({add, N}, Count) -> {noreply, Count + N}.
handle_call(take, _From, Count) -> {reply, Count, 0}.
