# Makes timed calls on the Music autoload, and quits. They are in the JSON file named after "--".
extends SceneTree

var calls: Array = JSON.parse_string(FileAccess.get_file_as_string(OS.get_cmdline_user_args()[0]))
var now := 0.0


func _process(delta: float) -> bool:
	while calls and calls[0][0] <= now:
		var due: Array = calls.pop_front()
		root.get_node("Music").callv(due[1].to_snake_case(), due.slice(2))
	now += delta
	return calls.is_empty()
