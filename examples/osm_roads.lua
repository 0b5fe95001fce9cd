-- Imports roads and turn restrictions for st_gpu_mapmatch. osm_restrictions.sql completes it.
-- osm2pgsql --output=flex --style=examples/osm_roads.lua extract.osm.pbf
local roads = osm2pgsql.define_way_table('osm_roads', {
    { column = 'tags', type = 'jsonb' },
    { column = 'first_node', type = 'int8' },
    { column = 'last_node', type = 'int8' },
    { column = 'geom', type = 'linestring', projection = 4326, not_null = true },
})

local turns = osm2pgsql.define_relation_table('osm_turns', {
    { column = 'from_id', type = 'int8' },
    { column = 'to_id', type = 'int8' },
    { column = 'via_node', type = 'int8' },
    { column = 'kind', type = 'text' },
})

function osm2pgsql.process_way(way)
    if way.tags.highway or way.tags.route == 'ferry' then
        roads:insert({ tags = way.tags, first_node = way.nodes[1], last_node = way.nodes[#way.nodes], geom = way:as_linestring() })
    end
end

local function members(relation, type, role)
    local ids = {}
    for _, member in ipairs(relation.members) do
        if member.type == type and member.role == role then
            table.insert(ids, member.ref)
        end
    end
    return ids
end

function osm2pgsql.process_relation(relation)
    local kind = relation.tags['restriction:motorcar'] or relation.tags.restriction
    if relation.tags.type ~= 'restriction' or not kind then
        return
    end
    for _, from in ipairs(members(relation, 'w', 'from')) do
        for _, to in ipairs(members(relation, 'w', 'to')) do
            turns:insert({ from_id = from, to_id = to, via_node = members(relation, 'n', 'via')[1], kind = kind })
        end
    end
end
