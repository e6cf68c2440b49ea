{% import "parts.xml" as parts %}
<View className="ccfqa">
{{ parts.style() }}
{{ parts.page() }}
{{ parts.choices([("accept", "It is read correctly"), ("rerecord", "Record it again"), ("reject", "It cannot be read aloud: reject the item")]) }}
{{ parts.field("note", "Note for the speaker") }}
</View>
