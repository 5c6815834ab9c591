/* One launch of the driver, for the Spin model checker; scripts/model-check runs it.
 *
 * It follows core/src/barrier, with a worker as one lane. Memory is sequentially
 * consistent here, so fences are left to the stress test.
 *
 *   WORKERS    launched, and planned
 *   WAIT       COUNTER, PAIR, TREE, FLAGS, NARROW for Coupling::Left, or AROUND for a ring of Coupling::Neighbours
 *   TROUBLE    LATE:   any worker starts at any time, or only once others have left
 *              TRUANT: also, one worker may leave at any barrier without arriving
 *              HASTY:  also, any wait may run out at any time
 *   FAULT      breaks the protocol on purpose
 */

#define COUNTER 1
#define TREE 2
#define FLAGS 3
#define NARROW 4
#define PAIR 5
#define AROUND 6

#define LATE 1
#define TRUANT 2
#define HASTY 3

#define TRUSTS_THE_LAUNCH 1
#define NEVER_CLOSES 2
#define COUNTS_ONE_SHORT 3
#define IGNORES_ITS_READER 4
#define WAITS_FOR_EVER 5
#define RESTORES_EARLY 6

#define PHASES 4
#define LEAD 1
#define SLOTS (LEAD + 2)
#define GROUP 2
#define CLOSED 64
/* Counters are bytes, and wrap at once. */
#define ORIGIN 254

byte roll, announced, left;
byte common = ORIGIN, first[WORKERS] = ORIGIN, second[WORKERS] = ORIGIN;
bool stalled;

/* The device: how many more workers it has room for. */
byte room;
/* The program: each block's finished phases, and its messages to the block above. */
byte done[WORKERS], mail[WORKERS * SLOTS];
/* For the assertions. */
byte agreed;
bool has_truant;

#define reached(word, count) ((((word) - ORIGIN - (count)) & 255) < 128)
#define beside(one, two) ((one + 1) % WORKERS == two || (two + 1) % WORKERS == one)
#define plus_one(word) word = (word + 1) & 255
/* Patience outlasts any healthy worker, so it runs out only when nothing else can move. */
#if FAULT == WAITS_FOR_EVER
#define gives_up false
#elif TROUBLE == HASTY
#define gives_up true
#else
#define gives_up (stalled || timeout)
#endif

inline await(condition) {
    if
    :: condition
    :: atomic { !(condition) && gives_up -> stalled = true; healthy = false }
    fi
}

inline answer() {
    if
    :: FAULT == TRUSTS_THE_LAUNCH -> present = WORKERS
    :: FAULT != TRUSTS_THE_LAUNCH && rank == 0 ->
        if
        :: roll == WORKERS -> present = WORKERS
        :: roll < WORKERS ->
            atomic { present = roll; roll = roll | (FAULT == NEVER_CLOSES -> 0 : CLOSED) };
            announced = present
        fi
    :: FAULT != TRUSTS_THE_LAUNCH && rank > 0 && rank < CLOSED ->
        if
        :: roll == WORKERS -> present = WORKERS
        :: roll > WORKERS || announced > 0 || gives_up -> await(announced > 0); present = (healthy -> announced : 0)
        fi
    :: else
    fi
}

inline step(block) {
    d_step {
        for (other : 0 .. WORKERS - 1) {
            assert(stalled || WAIT == NARROW || (WAIT == AROUND && !beside(block, other)) || done[other] >= phase);
            assert(stalled || WAIT != AROUND || !beside(block, other) || done[other] <= phase + 1)
        };
        other = 0;
        if
        :: block > 0 && phase > 0 -> assert(stalled || mail[(block - 1) * SLOTS + (phase - 1) % SLOTS] == phase)
        :: else
        fi;
        assert(stalled || done[block] == phase);
        done[block]++;
        mail[block * SLOTS + phase % SLOTS] = phase + 1
    }
}

#define leader (rank - rank % GROUP)
#define members (present - leader < GROUP -> present - leader : GROUP)

/* `phase` is the round by now. */
inline meet() {
    if
    :: WAIT == NARROW && present == WORKERS ->
        plus_one(first[rank]);
        if :: rank > 0 -> await(reached(first[rank - 1], phase)) :: else fi;
        if
        :: rank + 1 < present && phase > LEAD && FAULT != IGNORES_ITS_READER -> await(reached(first[rank + 1], phase - LEAD))
        :: else
        fi
    :: WAIT == AROUND && present == WORKERS ->
        plus_one(first[rank]);
        await(reached(first[(rank + 1) % WORKERS], phase));
        await(reached(first[(rank + WORKERS - 1) % WORKERS], phase))
    :: WAIT == PAIR ->
        if :: rank % 2 == 0 -> plus_one(common) :: else -> plus_one(second[0]) fi;
        await(reached(common, phase * ((present + 1) / 2)));
        await(reached(second[0], phase * (present / 2)))
    :: WAIT == TREE ->
        plus_one(first[leader]);
        if :: rank == leader -> await(reached(first[rank], phase * members)); plus_one(common) :: else fi;
        await(reached(common, phase * ((present + GROUP - 1) / GROUP)))
    :: WAIT == FLAGS && rank == 0 ->
        for (other : 1 .. present - 1) { await(reached(first[other], phase)) };
        for (other : 1 .. present - 1) { second[other] = (ORIGIN + phase) & 255 };
        other = 0
    :: WAIT == FLAGS && rank > 0 ->
        first[rank] = (ORIGIN + phase) & 255;
        await(reached(second[rank], phase))
    :: else ->
        plus_one(common);
        await(reached(common, phase * present - (FAULT == COUNTS_ONE_SHORT)))
    fi
}

inline leave() {
    atomic {
        left++;
        room++;
        if
        :: left == WORKERS || FAULT == RESTORES_EARLY ->
            roll = 0; announced = 0; common = ORIGIN;
            for (other : 0 .. WORKERS - 1) { first[other] = ORIGIN; second[other] = ORIGIN }
        :: else
        fi;
        rank = 0; present = 0; phase = 0; other = 0; healthy = true
    }
}

proctype worker() {
    byte rank, present, phase, block, other;
    bool healthy = true;

    atomic { room > 0 -> room-- };
    atomic { rank = roll; roll++ };
    if :: stalled :: else -> answer() fi;
    if
    :: rank < present ->
        atomic { assert(agreed == 0 || agreed == present); agreed = present };
        do
        :: block = rank;
           do :: block < WORKERS -> step(block); block = block + present :: else -> block = 0; break od;
           phase++;
           if
           :: phase == PHASES -> break
           :: atomic { phase < PHASES && TROUBLE == TRUANT && !has_truant -> has_truant = true }; break
           :: phase < PHASES -> meet(); if :: healthy :: else -> break fi
           fi
        od
    :: else
    fi;
    leave()
}

init {
    byte nth;
    atomic {
        select (room : 1 .. WORKERS);
        for (nth : 1 .. WORKERS) { run worker() }
    };
    left == WORKERS;
    /* Lateness alone never stalls a run, and a run that has not stalled is complete. */
    assert(!stalled || TROUBLE == HASTY || has_truant);
    for (nth : 0 .. WORKERS - 1) { assert(stalled || has_truant || done[nth] == PHASES) };
    assert(roll == 0 && announced == 0 && common == ORIGIN)
}
