/* Counting operations and bytes as they happen. */
#include "runtime/interpreter/run.h"

void meter_start(Run *run)
{
    run->is_metering = true;
    run->meter_start = run->clock;
    run->touched[0] = run->touched[1] = (Table){0};
    run->meter->executions++;
}

void meter_operation(Run *run, Operator op, Type type)
{
    if (run->control_depth > 0)
        return;
    if (type_is(type, CLASS_FLOATING))
        run->meter->flops += operator_weight(op, type);
    else
        run->meter->integer_operations += operator_weight(op, type);
}

void meter_access(Run *run, const Place *place, bool is_write)
{
    const Slot *slot = place->slot;
    if (slot->variable->rank == 0)
        return;
    *(is_write ? &run->meter->stored : &run->meter->loaded) += slot->element_size;
    const void *address = place_address(place);
    if (slot->birth > run->meter_start || table_get(&run->touched[is_write], address))
        return;
    table_put(run->arena, &run->touched[is_write], address, address);
    run->meter->distinct += slot->element_size;
}
