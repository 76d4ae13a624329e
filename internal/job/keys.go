package job

import (
	"reflect"
	"slices"

	"medallion-bot/internal/yamlfile"
)

// These give forms the keys that the reader and the JSON Schema follow.

// TaskTypes lists the types of task: sql, and then the others by name.
func TaskTypes() []string {
	return append([]string{string(SQLTask)}, slices.DeleteFunc(taskTypeNames(), func(name string) bool { return name == string(SQLTask) })...)
}

// TaskFields lists the keys of a type of task: those that it shares with other types, and its own. Both are nil for an unknown type.
func TaskFields(name string) (shared, own []yamlfile.Field) {
	kind, known := taskTypes[name]
	if !known {
		return nil, nil
	}
	for _, part := range kind.sessions.sharedKeys(&taskKeys{}, &warehouseKeys{}, &sourceKeys{}) {
		shared = append(shared, fieldsOf(part)...)
	}
	keys, _ := kind.newKeys()
	return shared, fieldsOf(keys)
}

// TriggerFields lists the keys of a type of trigger, or nil for an unknown type.
func TriggerFields(name string) []yamlfile.Field {
	if keys := triggerKeys[name]; keys != nil {
		return fieldsOf(keys())
	}
	return nil
}

// PartFields lists the keys under metadata, settings, notify or deadline, or of one of the parameters.
func PartFields(part string) []yamlfile.Field {
	return fieldsOf(map[string]any{
		"metadata": &metadataKeys{}, "settings": &settingsKeys{}, "notify": &notifyKeys{}, "deadline": &deadlineKeys{}, "parameters": &parameterKeys{},
	}[part])
}

func fieldsOf(keys any) []yamlfile.Field { return yamlfile.Fields(reflect.TypeOf(keys).Elem()) }
